// HCCL's collectives and point-to-point operations, with the limits of Atlas A2.
#include <cstring>

#include "emulator/hccl/communicator.h"
#include "emulator/opbase/element.h"

using namespace emu;
using namespace emu::hccl;

namespace {

// In the order of HcclDataType.
constexpr DType kTypes[] = {DType::Int8,    DType::Int16,  DType::Int32,   DType::Float16,
                            DType::Float32, DType::Int64,  DType::UInt64,  DType::UInt8,
                            DType::UInt16,  DType::UInt32, DType::Float64, DType::BFloat16};

// The arguments that every rank must pass alike.
struct Operation {
  Operation(const char* name, uint64_t count, HcclDataType type, int detail = 0)
      : header{{}, count, type, detail} {
    expect(size_t(type) < std::size(kTypes), HCCL_E_NOT_SUPPORT, "unknown data type ", int(type));
    std::strncpy(header.operation, name, sizeof header.operation - 1);
    dtype = kTypes[type];
    bytes = count * size_of(dtype);
  }

  // The host address of a buffer of `times` the operation's size.
  char* buffer(const void* address, size_t times = 1) const {
    if (bytes == 0) return nullptr;
    expect(address, HCCL_E_PTR, "a buffer is null");
    expect(reinterpret_cast<uintptr_t>(address) % size_of(dtype) == 0, HCCL_E_PARA,
           "a buffer is not aligned to its data type");
    expect(Device::current().heap.holds(address, times * bytes), HCCL_E_PARA,
           "a buffer does not lie within one allocation of the current device");
    return host_address(address);
  }

  Header header;
  DType dtype;
  size_t bytes;
};

void check_reduction(DType dtype, HcclReduceOp op) {
  DTypes reducible = kFloats | (kIntegers - DType::UInt8);
  if (op == HCCL_REDUCE_PROD) reducible = reducible - (DType::Int16 | DType::BFloat16);
  expect(op <= HCCL_REDUCE_MIN && reducible.has(dtype), HCCL_E_NOT_SUPPORT, "reduction ", int(op),
         " does not take ", dtype);
}

void check_rank(const Communicator& comm, uint32_t rank) {
  expect(rank < uint32_t(comm.ranks), HCCL_E_PARA, "there is no rank ", rank);
}

template <class T>
T combine(T a, T b, HcclReduceOp op) {
  if (op == HCCL_REDUCE_SUM) return a + b;
  if (op == HCCL_REDUCE_PROD) return a * b;
  return b != b || (op == HCCL_REDUCE_MAX ? b > a : b < a) ? b : a;
}

// Folds the ranks' parts in order, rounding each partial result to the dtype as a ring does.
void fold(char* to, const char* parts, int ranks, size_t bytes, DType dtype, HcclReduceOp op) {
  with_element_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (!kIsComplex<T> && !std::is_same_v<T, bool>) {
      using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
      const size_t count = bytes / sizeof(T);
      auto* from = reinterpret_cast<const T*>(parts);
      for (size_t i = 0; i < count; ++i) {
        T total = from[i];
        for (int rank = 1; rank < ranks; ++rank) {
          total = T(combine(Wide(total), Wide(from[rank * count + i]), op));
        }
        reinterpret_cast<T*>(to)[i] = total;
      }
    }
  });
}

// Where each rank's share of a buffer starts, and where the last one ends, in bytes.
using Shares = std::vector<size_t>;

template <class Start>
Shares shares(const Communicator& comm, Start start) {
  Shares starts;
  for (int rank = 0; rank <= comm.ranks; ++rank) starts.push_back(start(size_t(rank)));
  return starts;
}

// Each rank gets the reduction of its share of every rank's `from`.
void reduce_shares(Communicator& comm, const Operation& call, HcclReduceOp op, const Shares& starts,
                   char* from, char* to) {
  size_t own = starts[comm.rank + 1] - starts[comm.rank];
  std::vector<char> parts(comm.ranks * own);
  std::copy_n(from + starts[comm.rank], own, parts.data() + comm.rank * own);
  std::vector<Transfer> transfers;
  for (int peer = 0; peer < comm.ranks; ++peer) {
    if (peer == comm.rank) continue;
    transfers.push_back(
        {peer, true, from + starts[peer], starts[peer + 1] - starts[peer], call.header});
    transfers.push_back({peer, false, parts.data() + peer * own, own, call.header});
  }
  comm.transport.exchange(transfers);
  fold(to, parts.data(), comm.ranks, own, call.dtype, op);
}

// Each rank sends its share of `buffer` to all the others.
void gather_shares(Communicator& comm, const Operation& call, const Shares& starts, char* buffer) {
  std::vector<Transfer> transfers;
  auto add = [&](int peer, int owner) {
    transfers.push_back({peer, owner == comm.rank, buffer + starts[owner],
                         starts[owner + 1] - starts[owner], call.header});
  };
  for (int peer = 0; peer < comm.ranks; ++peer) {
    if (peer != comm.rank) add(peer, comm.rank), add(peer, peer);
  }
  comm.transport.exchange(transfers);
}

Shares all_at_root(const Communicator& comm, uint32_t root, size_t bytes) {
  check_rank(comm, root);
  return shares(comm, [&](size_t rank) { return rank > root ? bytes : 0; });
}

Shares equal_shares(const Communicator& comm, size_t bytes) {
  return shares(comm, [&](size_t rank) { return rank * bytes; });
}

// `plan` checks the arguments and returns the work.
template <class Plan>
HcclResult collective(const char* name, HcclComm handle, aclrtStream stream, Plan plan) {
  return guarded_hccl(name, [&] {
    std::shared_ptr<Communicator> comm = Communicator::of(handle);
    comm->enqueue(name, stream, plan(name, *comm));
  });
}

// Both ends must be of one `kind`: HcclSend must pair with HcclRecv.
HcclResult point_to_point(const char* name, const char* kind, const HcclSendRecvItem* items,
                          uint32_t count, HcclComm handle, aclrtStream stream) {
  return collective(name, handle, stream, [&](const char*, const Communicator& comm) {
    expect(items && count > 0, HCCL_E_PTR, "there are no items");
    std::vector<Transfer> transfers;
    for (const HcclSendRecvItem* item = items; item != items + count; ++item) {
      check_rank(comm, item->remoteRank);
      expect(int(item->remoteRank) != comm.rank, HCCL_E_PARA, "a rank cannot send to itself");
      Operation call(kind, item->count, item->dataType);
      transfers.push_back({int(item->remoteRank), item->sendRecvType == HCCL_SEND,
                           call.buffer(item->buf), call.bytes, call.header});
    }
    return [=](Communicator& self) { self.transport.exchange(transfers); };
  });
}

}  // namespace

HcclResult HcclAllReduce(void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm handle, aclrtStream stream) {
  return collective(__func__, handle, stream, [&](const char* name, const Communicator& comm) {
    Operation call(name, count, dataType, op);
    check_reduction(call.dtype, op);
    Shares starts =
        shares(comm, [&](size_t i) { return count * i / comm.ranks * size_of(call.dtype); });
    return [=, from = call.buffer(sendBuf), to = call.buffer(recvBuf)](Communicator& self) {
      reduce_shares(self, call, op, starts, from, to + starts[self.rank]);
      gather_shares(self, call, starts, to);
    };
  });
}

HcclResult HcclReduce(void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm handle, aclrtStream stream) {
  return collective(__func__, handle, stream, [&](const char* name, const Communicator& comm) {
    Operation call(name, count, dataType, root << 8 | op);
    check_reduction(call.dtype, op);
    Shares starts = all_at_root(comm, root, call.bytes);
    return [=, from = call.buffer(sendBuf), to = call.buffer(recvBuf)](Communicator& self) {
      reduce_shares(self, call, op, starts, from, to);
    };
  });
}

HcclResult HcclReduceScatter(void* sendBuf, void* recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm handle,
                             aclrtStream stream) {
  return collective(__func__, handle, stream, [&](const char* name, const Communicator& comm) {
    Operation call(name, recvCount, dataType, op);
    check_reduction(call.dtype, op);
    return [=, from = call.buffer(sendBuf, comm.ranks),
            to = call.buffer(recvBuf)](Communicator& self) {
      reduce_shares(self, call, op, equal_shares(self, call.bytes), from, to);
    };
  });
}

HcclResult HcclBroadcast(void* buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm handle, aclrtStream stream) {
  return collective(__func__, handle, stream, [&](const char* name, const Communicator& comm) {
    Operation call(name, count, dataType, root);
    Shares starts = all_at_root(comm, root, call.bytes);
    return [=, buffer = call.buffer(buf)](Communicator& self) {
      gather_shares(self, call, starts, buffer);
    };
  });
}

HcclResult HcclAllGather(void* sendBuf, void* recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm handle, aclrtStream stream) {
  return collective(__func__, handle, stream, [&](const char* name, const Communicator& comm) {
    Operation call(name, sendCount, dataType);
    return [=, from = call.buffer(sendBuf),
            to = call.buffer(recvBuf, comm.ranks)](Communicator& self) {
      if (call.bytes) std::memmove(to + self.rank * call.bytes, from, call.bytes);
      gather_shares(self, call, equal_shares(self, call.bytes), to);
    };
  });
}

HcclResult HcclSend(void* sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                    HcclComm comm, aclrtStream stream) {
  HcclSendRecvItem item{HCCL_SEND, sendBuf, count, dataType, destRank};
  return point_to_point(__func__, "HcclSend or HcclRecv", &item, 1, comm, stream);
}

HcclResult HcclRecv(void* recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                    HcclComm comm, aclrtStream stream) {
  HcclSendRecvItem item{HCCL_RECV, recvBuf, count, dataType, srcRank};
  return point_to_point(__func__, "HcclSend or HcclRecv", &item, 1, comm, stream);
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem* sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream) {
  return point_to_point(__func__, __func__, sendRecvInfo, itemNum, comm, stream);
}
