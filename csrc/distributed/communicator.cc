#include "distributed/communicator.h"

#include <optional>

#include "distributed/borrow.h"
#include "kernels/common/arithmetic.h"
#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/profiler.h"
#include "runtime/status.h"
#include "runtime/trace.h"
#include "runtime/transfer.h"

namespace npu {
namespace {

// Data that is only moved travels as bytes, which serves every dtype.
constexpr HcclDataType kBytes = HCCL_DATA_TYPE_INT8;

struct HcclReduction {
  HcclDataType type;
  HcclReduceOp op;
};

// What Atlas A2 reduces by itself.
std::optional<HcclReduction> on_hccl(DType dtype, Reduction how) {
  constexpr std::pair<DType, HcclDataType> kTypes[] = {
      {DType::Float32, HCCL_DATA_TYPE_FP32},   {DType::Float16, HCCL_DATA_TYPE_FP16},
      {DType::BFloat16, HCCL_DATA_TYPE_BFP16}, {DType::Int64, HCCL_DATA_TYPE_INT64},
      {DType::Int32, HCCL_DATA_TYPE_INT32},    {DType::Int16, HCCL_DATA_TYPE_INT16},
      {DType::Int8, HCCL_DATA_TYPE_INT8}};
  bool no_product = (DType::Int16 | DType::BFloat16).has(dtype);
  if (how == Reduction::Product && no_product) return std::nullopt;
  HcclReduceOp op = how == Reduction::Sum   ? HCCL_REDUCE_SUM
                    : how == Reduction::Max ? HCCL_REDUCE_MAX
                    : how == Reduction::Min ? HCCL_REDUCE_MIN
                                            : HCCL_REDUCE_PROD;
  for (auto [ours, theirs] : kTypes) {
    if (ours == dtype) return HcclReduction{theirs, op};
  }
  return std::nullopt;
}

Tensor combine(const Tensor& a, const Tensor& b, Reduction how) {
  switch (how) {
    case Reduction::Max: return aclnn::Maximum(a, b);
    case Reduction::Min: return aclnn::Minimum(a, b);
    case Reduction::Product: return a * b;
    default: return a + b;
  }
}

}  // namespace

Communicator::Communicator(int device, int ranks, int rank, const HcclRootInfo& root)
    : device_(device), ranks_(ranks), rank_(rank) {
  activate(device);
  CANN_CALL(HcclCommInitRootInfo, ranks, &root, rank, &handle_);
}

Communicator::~Communicator() {
  if (!is_open(device_)) return;
  try {
    synchronize_device(device_);
    CANN_CALL(HcclCommDestroy, handle_);
  } catch (...) {
    defer_current_exception();
  }
}

void Communicator::copy_name(char* to) const {
  activate(device_);
  CANN_CALL(HcclGetCommName, handle_, to);
}

void Communicator::begin(const char* operation, aclrtStream stream) const {
  refuse_in_capture(device_, stream, "a collective");
  flush();
  activate(device_);
  raise_deferred();
  trace::record(trace::Event::Launch, operation);
}

#define COLLECTIVE(function, ...)                                        \
  (begin(#function, stream), ProfiledLaunch(#function, device_, stream), \
   CANN_CALL(function, __VA_ARGS__, handle_, stream))

void Communicator::broadcast(const Buffer& buffer, int root, aclrtStream stream) const {
  if (buffer.count) COLLECTIVE(HcclBroadcast, buffer.data, buffer.bytes(), kBytes, root);
}

void Communicator::all_gather(const Buffer& from, void* to, aclrtStream stream) const {
  if (from.count) COLLECTIVE(HcclAllGather, from.data, to, from.bytes(), kBytes);
}

void Communicator::all_reduce(const Buffer& from, void* to, Reduction how,
                              aclrtStream stream) const {
  if (from.count == 0) return;
  auto native = on_hccl(from.dtype, how);
  if (!native) return reduce_gathered(from, 0, {to, from.count, from.dtype}, how, stream);
  COLLECTIVE(HcclAllReduce, from.data, to, from.count, native->type, native->op);
}

// Only the root has a result, but HCCL wants an address on every rank.
void Communicator::reduce(const Buffer& from, void* to, Reduction how, int root,
                          aclrtStream stream) const {
  if (from.count == 0) return;
  auto native = on_hccl(from.dtype, how);
  Buffer result{rank_ == root ? to : nullptr, from.count, from.dtype};
  if (!native) return reduce_gathered(from, 0, result, how, stream);
  COLLECTIVE(HcclReduce, from.data, to ? to : from.data, from.count, native->type, native->op,
             root);
}

void Communicator::reduce_scatter(void* from, const Buffer& to, Reduction how,
                                  aclrtStream stream) const {
  if (to.count == 0) return;
  auto native = on_hccl(to.dtype, how);
  Buffer whole{from, ranks_ * to.count, to.dtype};
  if (!native) return reduce_gathered(whole, rank_ * to.count, to, how, stream);
  COLLECTIVE(HcclReduceScatter, from, to.data, to.count, native->type, native->op);
}

void Communicator::transfer(const Message& message, aclrtStream stream) const {
  const auto& [direction, buffer, peer] = message;
  if (buffer.count == 0) return;
  if (direction == HCCL_SEND) {
    COLLECTIVE(HcclSend, buffer.data, buffer.bytes(), kBytes, peer);
  } else {
    COLLECTIVE(HcclRecv, buffer.data, buffer.bytes(), kBytes, peer);
  }
}

void Communicator::exchange(const std::vector<Message>& messages, aclrtStream stream) const {
  std::vector<HcclSendRecvItem> items;
  std::vector<Buffer> to_self[2];
  for (const auto& [direction, buffer, peer] : messages) {
    if (peer == rank_) {
      to_self[direction].push_back(buffer);
    } else if (buffer.count) {
      items.push_back({direction, buffer.data, buffer.bytes(), kBytes, uint32_t(peer)});
    }
  }
  const auto& [sent, received] = to_self;
  require(sent.size() == received.size(), "a send to the same rank needs a receive in its batch");
  for (size_t i = 0; i < sent.size(); ++i) {
    require(sent[i].bytes() == received[i].bytes(), "a send and its receive differ in size");
    copy_on_device(device_, stream, received[i].data, sent[i].data, sent[i].bytes());
  }
  if (!items.empty()) COLLECTIVE(HcclBatchSendRecv, items.data(), items.size());
}

void Communicator::reduce_gathered(const Buffer& from, size_t first, const Buffer& to,
                                   Reduction how, aclrtStream stream) const {
  with_compute_stream(device_, stream, [&](aclrtStream compute) {
    Tensor all = empty({ranks_, int64_t(from.count)}, from.dtype);
    all_gather(from, all.address(), compute);
    if (!to.data) return;
    Tensor parts = widen(all.narrow(1, first, to.count));
    Tensor total = parts.select(0, 0);
    for (int rank = 1; rank < ranks_; ++rank) total = combine(total, parts.select(0, rank), how);
    total = contiguous(cast(total, to.dtype));
    copy_on_device(device_, compute, to.data, total.address(), to.bytes());
  });
}

}  // namespace npu
