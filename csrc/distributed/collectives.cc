// The collectives of static graphs and of automatic parallelism. Eager paddle.distributed calls
// the hooks instead. Paddle's built-in kernels lack some of these, and most dtypes of the others.
#include "distributed/world.h"
#include "launch/kernel.h"

namespace npu {
namespace {

aclrtStream stream() { return Call::current().stream(); }

void send(const Tensor& x, int64_t peer) {
  Tensor dense = contiguous(x);
  kernel_group().transfer({HCCL_SEND, buffer_of(dense), int(peer)}, stream());
}

void receive(const Tensor& to, int64_t peer) {
  kernel_group().transfer({HCCL_RECV, buffer_of(to), int(peer)}, stream());
}

// A dynamic shape travels ahead of the data: the rank, then room for Paddle's most extents.
constexpr int64_t kHeaderLength = 10;

void p_send(const Tensor& x, int64_t peer, bool dynamic_shape) {
  if (dynamic_shape) {
    send(upload(Ints{x.rank()} + x.shape + Ints::filled(kHeaderLength - 1 - x.rank(), 0)), peer);
  }
  send(x, peer);
}

void p_recv(int64_t peer, DType dtype, const Ints& shape, bool dynamic_shape, Output out) {
  out.retype(dtype).resize(shape);
  if (dynamic_shape) {
    Tensor message = empty({kHeaderLength}, DType::Int64);
    receive(message, peer);
    Ints header = download_ints(message);
    out.resize(header.slice(1, 1 + header[0]));
  }
  receive(out.alloc(), peer);
}

// One of `count` equal runs of x's elements.
Tensor part(const Tensor& x, int64_t count, int64_t index) {
  require(count > 0 && x.numel() % count == 0 && index >= 0 && index < count, "shape ", x.shape,
          " has no part ", index, " of ", count);
  return x.reshape({count, x.numel() / count}).select(0, index);
}

void partial_send(const Tensor& x, int64_t peer, int64_t count, int64_t index) {
  send(part(x, count, index), peer);
}

void partial_recv(int64_t peer, DType dtype, const Ints& shape, int64_t count, int64_t index,
                  Output out) {
  receive(part(out.retype(dtype).resize(shape).alloc(), count, index), peer);
}

const Communicator& group_of(int64_t ranks) {
  const Communicator& group = kernel_group();
  require(ranks == group.size(), "nranks is ", ranks, ", but the group has ", group.size());
  return group;
}

// Lets `collective` write x's result into contiguous memory, although an in-place output may be a
// view.
template <class Collective>
void compute(const Tensor& x, const Output& out, Collective collective) {
  Tensor from = contiguous(x), to = out.alloc();
  if (!to.is_contiguous()) to = empty_like(to);
  collective(buffer_of(from), buffer_of(to));
  out.assign(to);
}

void all_gather(const Tensor& x, int64_t ranks, Output out) {
  compute(x, out,
          [&](Buffer from, Buffer to) { group_of(ranks).all_gather(from, to.data, stream()); });
}

void partial_allgather(const Tensor& x, int64_t ranks, int64_t rank, Output out) {
  all_gather(clone(part(x, ranks, rank)), ranks, out);
}

void broadcast(const Tensor& x, int64_t root, Output out) {
  Tensor data = contiguous(kernel_group().rank() == root ? x : empty_like(x));
  kernel_group().broadcast(buffer_of(data), root, stream());
  out.resize(x.shape).assign(data);
}

// Paddle's ReduceType: sum, max, min, product, average, any and all.
constexpr int64_t kAverage = 4;
Reduction reduction(int64_t type) {
  constexpr Reduction kTypes[] = {Reduction::Sum,     Reduction::Max, Reduction::Min,
                                  Reduction::Product, Reduction::Sum, Reduction::Max,
                                  Reduction::Min};
  require(type >= 0 && type < int64_t(std::size(kTypes)), "there is no reduce type ", type);
  return kTypes[type];
}

void all_reduce(const Tensor& x, int64_t type, Output out) {
  const Communicator& group = kernel_group();
  compute(x, out, [&](Buffer from, Buffer to) {
    group.all_reduce(from, to.data, reduction(type), stream());
  });
  if (type == kAverage) out.assign(aclnn::Divs(out.alloc(), group.size()));
}

// The other ranks keep their own values.
void reduce(const Tensor& x, int64_t root, int64_t type, Output out) {
  const Communicator& group = kernel_group();
  Tensor from = contiguous(x), to = empty_like(x);
  group.reduce(buffer_of(from), to.address(), reduction(type), root, stream());
  if (group.rank() != root) return out.assign(x);
  if (type == kAverage) to = aclnn::Divs(to, group.size());
  out.assign(to);
}

void reduce_scatter(const Tensor& x, int64_t ranks, Output out) {
  require(x.rank() > 0 && ranks > 0 && x.size(0) % ranks == 0, "cannot split shape ", x.shape,
          " among ", ranks, " ranks");
  compute(x, out.resize(x.shape.with(0, x.size(0) / ranks)), [&](Buffer from, Buffer to) {
    group_of(ranks).reduce_scatter(from.data, to, Reduction::Sum, stream());
  });
}

void c_scatter(const Tensor& x, int64_t, int64_t root, int64_t ranks, bool, Output out) {
  const Communicator& group = group_of(ranks);
  require(x.rank() > 0 && x.size(0) % ranks == 0, "cannot split shape ", x.shape, " among ", ranks,
          " ranks");
  Tensor from = contiguous(x), to = out.resize(x.shape.with(0, x.size(0) / ranks)).alloc();
  std::vector<Communicator::Message> messages = {{HCCL_RECV, buffer_of(to), int(root)}};
  for (int peer = 0; group.rank() == root && peer < ranks; ++peer) {
    messages.push_back({HCCL_SEND, buffer_of(part(from, ranks, peer)), peer});
  }
  group.exchange(messages, stream());
}

void all_to_all(const Tensor& x, Output out) {
  const Communicator& group = kernel_group();
  Tensor from = contiguous(x), to = empty_like(x);
  std::vector<Communicator::Message> messages;
  for (int peer = 0; peer < group.size(); ++peer) {
    messages.push_back({HCCL_SEND, buffer_of(part(from, group.size(), peer)), peer});
    messages.push_back({HCCL_RECV, buffer_of(part(to, group.size(), peer)), peer});
  }
  group.exchange(messages, stream());
  out.resize(x.shape).assign(to);
}

}  // namespace

NPU_KERNEL(p_send, p_send, kAllTypes);
NPU_KERNEL(p_recv, p_recv, kAllTypes);
NPU_KERNEL(partial_send, partial_send, kAllTypes);
NPU_KERNEL(partial_recv, partial_recv, kAllTypes);
NPU_KERNEL(partial_allgather, partial_allgather, kAllTypes);
NPU_KERNEL(all_gather, all_gather, kAllTypes);
NPU_KERNEL(broadcast, broadcast, kAllTypes);
NPU_KERNEL(all_reduce, all_reduce, kAllTypes);
NPU_KERNEL(reduce, reduce, kAllTypes);
NPU_KERNEL(reduce_scatter, reduce_scatter, kAllTypes);
NPU_KERNEL(c_scatter, c_scatter, kAllTypes);
NPU_KERNEL(all_to_all, all_to_all, kAllTypes);

}  // namespace npu
