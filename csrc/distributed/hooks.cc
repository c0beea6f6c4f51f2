#include "distributed/hooks.h"

#include <algorithm>
#include <utility>

#include "cann/types/error.h"
#include "distributed/communicator.h"
#include "distributed/environment.h"
#include "launch/group_context.h"
#include "runtime/device.h"
#include "runtime/hooks.h"

namespace npu {
namespace {

using cann::DType;

const Communicator& of(C_CCLComm comm) { return *reinterpret_cast<Communicator*>(comm); }

Buffer buffer(const void* data, size_t count, C_DataType type) {
  // In the order of C_DataType.
  constexpr DType kTypes[] = {
      DType::Undefined, DType::Bool,     DType::UInt8,     DType::UInt16,
      DType::UInt32,    DType::UInt64,   DType::Int8,      DType::Int16,
      DType::Int32,     DType::Int64,    DType::Float16,   DType::Float32,
      DType::Float64,   DType::BFloat16, DType::Complex64, DType::Complex128};
  cann::require(type != UNDEFINED, "Paddle has no collectives for this dtype on npu");
  return {const_cast<void*>(data), count, kTypes[type]};
}

Reduction reduction(C_CCLReduceOp op) {
  switch (op) {
    case SUM: return Reduction::Sum;
    case MAX: return Reduction::Max;
    case MIN: return Reduction::Min;
    case PRODUCT: return Reduction::Product;
    default: cann::fail("HCCL has no mean; sum, and divide by the number of ranks");
  }
}

// The sends and receives between xccl_group_start and xccl_group_end, which may nest.
class Group {
 public:
  void open() { ++depth_; }
  void close() {
    if (--depth_ > 0) return;
    for (const Batch& batch : std::exchange(batches_, {})) {
      of(batch.comm).exchange(batch.messages, batch.stream);
    }
  }
  void add(C_CCLComm comm, C_Stream stream, const Communicator::Message& message) {
    if (depth_ == 0) return of(comm).transfer(message, stream);
    auto batch = std::find_if(batches_.begin(), batches_.end(), [&](const Batch& each) {
      return each.comm == comm && each.stream == stream;
    });
    (batch == batches_.end() ? batches_.emplace_back(Batch{comm, stream, {}}) : *batch)
        .messages.push_back(message);
  }

 private:
  struct Batch {
    C_CCLComm comm;
    C_Stream stream;
    std::vector<Communicator::Message> messages;
  };
  int depth_ = 0;
  std::vector<Batch> batches_;
};

thread_local Group group;

template <HcclSendRecvType kDirection>
C_Status point_to_point(void* data, size_t count, C_DataType type, size_t peer, C_CCLComm comm,
                        C_Stream stream) {
  return raising(
      [&] { group.add(comm, stream, {kDirection, buffer(data, count, type), int(peer)}); });
}

C_Status all_to_all(const void** from, const size_t* from_counts, const C_DataType* from_types,
                    void** to, const size_t* to_counts, const C_DataType* to_types, size_t,
                    size_t ranks, C_CCLComm comm, C_Stream stream) {
  return raising([&] {
    std::vector<Communicator::Message> messages;
    for (int peer = 0; peer < int(ranks); ++peer) {
      messages.push_back(
          {HCCL_SEND, buffer(from[peer], from_counts[peer], from_types[peer]), peer});
      messages.push_back({HCCL_RECV, buffer(to[peer], to_counts[peer], to_types[peer]), peer});
    }
    of(comm).exchange(messages, stream);
  });
}

void install_lifetime(C_DeviceInterface& hooks) {
  hooks.xccl_get_unique_id_size = [](size_t* size) {
    *size = sizeof(HcclRootInfo);
    return C_SUCCESS;
  };
  hooks.xccl_get_unique_id = [](C_CCLRootId* id) {
    return raising([&] {
      activate(selected_device());
      CANN_CALL(HcclGetRootInfo, static_cast<HcclRootInfo*>(id->data));
    });
  };
  hooks.xccl_comm_init_rank = [](size_t ranks, C_CCLRootId* id, size_t rank, C_CCLComm* comm) {
    return raising([&] {
      const auto& root = *static_cast<HcclRootInfo*>(id->data);
      *comm = reinterpret_cast<C_CCLComm>(new Communicator(selected_device(), ranks, rank, root));
      request_group_context(selected_device());
    });
  };
  hooks.xccl_destroy_comm = [](C_CCLComm comm) {
    delete reinterpret_cast<Communicator*>(comm);
    return C_SUCCESS;
  };
  hooks.xccl_get_comm_name = [](C_CCLComm comm, char* name) {
    return raising([&] { of(comm).copy_name(name); });
  };
}

}  // namespace

void install_collective_hooks(C_DeviceInterface& hooks) {
  set_distributed_defaults();
  install_lifetime(hooks);
  hooks.xccl_all_reduce = [](void* from, void* to, size_t count, C_DataType type, C_CCLReduceOp op,
                             C_CCLComm comm, C_Stream stream) {
    return raising(
        [&] { of(comm).all_reduce(buffer(from, count, type), to, reduction(op), stream); });
  };
  hooks.xccl_reduce = [](void* from, void* to, size_t count, C_DataType type, C_CCLReduceOp op,
                         size_t root, C_CCLComm comm, C_Stream stream) {
    return raising(
        [&] { of(comm).reduce(buffer(from, count, type), to, reduction(op), root, stream); });
  };
  hooks.xccl_reduce_scatter = [](void* from, void* to, size_t count, C_DataType type,
                                 C_CCLReduceOp op, C_CCLComm comm, C_Stream stream) {
    return raising(
        [&] { of(comm).reduce_scatter(from, buffer(to, count, type), reduction(op), stream); });
  };
  hooks.xccl_broadcast = [](void* data, size_t count, C_DataType type, size_t root, C_CCLComm comm,
                            C_Stream stream) {
    return raising([&] { of(comm).broadcast(buffer(data, count, type), root, stream); });
  };
  hooks.xccl_all_gather = [](void* from, void* to, size_t count, C_DataType type, C_CCLComm comm,
                             C_Stream stream) {
    return raising([&] { of(comm).all_gather(buffer(from, count, type), to, stream); });
  };
  hooks.xccl_group_start = [] { return raising([] { group.open(); }); };
  hooks.xccl_group_end = [] { return raising([] { group.close(); }); };
  hooks.xccl_send = point_to_point<HCCL_SEND>;
  hooks.xccl_recv = point_to_point<HCCL_RECV>;
  hooks.xccl_all_to_all = all_to_all;
}

}  // namespace npu
