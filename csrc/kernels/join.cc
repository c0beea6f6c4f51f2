// Kernels that join tensors or take them apart.
#include "kernels/common/join.h"

#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

// The output's memory, or only its shape where Paddle does not want it.
Tensor piece_for(const Output& out, const Ints& shape, DType dtype) {
  return out ? out.resize(shape).alloc() : Tensor(shape, dtype);
}

void concat(const Tensors& xs, const Scalar& axis, Output out) {
  join_into(out.alloc(), xs, axis.integer());
}

void concat_grad(const Tensors& xs, const Tensor& dout, const Scalar& axis, const Outputs& dxs) {
  Tensors pieces;
  for (size_t i = 0; i < xs.size(); ++i) {
    pieces.push_back(piece_for(dxs[i], xs[i].shape, dout.dtype));
  }
  split_into(pieces, dout, axis.integer());
}

void stack(const Tensors& xs, int64_t axis, Output out) {
  Tensors pieces;
  for (const Tensor& x : xs) pieces.push_back(x.unsqueeze(axis));
  join_into(out.alloc(), pieces, axis);
}

void unbind(const Tensor& x, int64_t axis, const Outputs& outs) {
  Ints shape = reduced_shape(x.shape, {wrap_axis(axis, x.rank())}, false);
  Tensors pieces;
  for (const Output& out : outs) pieces.push_back(piece_for(out, shape, x.dtype).unsqueeze(axis));
  split_into(pieces, x, axis);
}

void unstack(const Tensor& x, int64_t axis, int64_t, const Outputs& outs) { unbind(x, axis, outs); }

void split(const Tensor& x, const Ints& sections, const Scalar& axis, const Outputs& outs) {
  require(sections.size() == int64_t(outs.size()), "sections ", sections, " do not give ",
          outs.size(), " results");
  int64_t along = wrap_axis(axis.integer(), x.rank()), rest = x.size(along);
  for (int64_t size : sections) rest -= std::max<int64_t>(size, 0);
  Tensors pieces;
  for (int64_t i = 0; i < sections.size(); ++i) {
    Ints shape = x.shape.with(along, sections[i] == -1 ? rest : sections[i]);
    pieces.push_back(piece_for(outs[i], shape, x.dtype));
  }
  split_into(pieces, x, along);
}

void split_with_num(const Tensor& x, int64_t count, const Scalar& axis, const Outputs& outs) {
  require(count > 0, "cannot split into ", count, " parts");
  split(x, Ints::filled(count, x.size(axis.integer()) / count), axis, outs);
}

// The columns that partial_concat and partial_sum take.
Tensor partial(const Tensor& x, int64_t start, int64_t length) {
  if (start < 0) start += x.size(1);
  return x.narrow(1, start, length < 0 ? x.size(1) - start : length);
}

void partial_concat(const Tensors& xs, int64_t start, int64_t length, Output out) {
  Tensors pieces;
  for (const Tensor& x : xs) pieces.push_back(partial(x, start, length));
  out.assign(join(pieces, 1));
}

void partial_concat_grad(const Tensors&, const Tensor& dout, int64_t start, int64_t length,
                         const Outputs& dxs) {
  int64_t width = dout.size(1) / dxs.size();
  for (size_t i = 0; i < dxs.size(); ++i) {
    if (!dxs[i]) continue;
    copy(partial(fill(dxs[i].alloc(), 0), start, length), dout.narrow(1, i * width, width));
  }
}

void partial_sum(const Tensors& xs, int64_t start, int64_t length, Output out) {
  Tensors pieces;
  for (const Tensor& x : xs) pieces.push_back(partial(x, start, length).unsqueeze(0));
  out.assign(sum_over(join(pieces, 0), {0}));
}

void partial_sum_grad(const Tensors&, const Tensor& dout, int64_t start, int64_t length,
                      const Outputs& dxs) {
  for (const Output& dx : dxs) {
    if (dx) copy(partial(fill(dx.alloc(), 0), start, length), dout);
  }
}

// Row i of the result is row i of the input that ids[i] names.
Tensors multiplexed_rows(const Tensor& ids, int64_t inputs) {
  return {in_range(ids.reshape({ids.size(0)}), inputs), positions(ids.size(0))};
}

void multiplex(const Tensors& xs, const Tensor& ids, Output out) {
  Tensors pieces;
  for (const Tensor& x : xs) pieces.push_back(x.unsqueeze(0));
  take_at(join(pieces, 0), 0, multiplexed_rows(ids, xs.size()), out.retype(xs[0].dtype).alloc());
}

void multiplex_grad(const Tensor& ids, const Tensor& dout, const Outputs& dxs) {
  int64_t count = dxs.size();
  Tensor all = zeros(Ints{count} + dout.shape, dout.dtype);
  put_at(all, 0, multiplexed_rows(ids, count), dout);
  for (const Output& dx : dxs) dx.retype(dout.dtype);
  unbind(all, 0, dxs);
}

}  // namespace

NPU_KERNEL(concat, concat, kAllTypes).only_moves_bytes();
NPU_KERNEL(concat_grad, concat_grad, kAllTypes).only_moves_bytes();
NPU_KERNEL(stack, stack, kAllTypes);
NPU_KERNEL(stack_grad, unbind, kAllTypes);
NPU_KERNEL(unbind, unbind, kAllTypes);
NPU_KERNEL(unstack, unstack, kAllTypes);
NPU_KERNEL(unstack_grad, stack, kAllTypes);
NPU_KERNEL(split, split, kAllTypes);
NPU_KERNEL(split_with_num, split_with_num, kAllTypes);
NPU_KERNEL(partial_concat, partial_concat, kAllTypes);
NPU_KERNEL(partial_concat_grad, partial_concat_grad, kAllTypes);
NPU_KERNEL(partial_sum, partial_sum, kAllTypes);
NPU_KERNEL(partial_sum_grad, partial_sum_grad, kAllTypes);
NPU_KERNEL(multiplex, multiplex, kAllTypes);
NPU_KERNEL(multiplex_grad, multiplex_grad, kAllTypes);

}  // namespace npu
