// Kernels that repeat elements: each copies a view with zero strides, and its gradient is a sum.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

void expand(const Tensor& x, const Ints& shape, Output out) {
  Ints target = shape;
  int64_t added = shape.size() - x.rank();
  require(added >= 0, "cannot expand ", x.shape, " to ", shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shape[added + axis] == -1) target[added + axis] = x.shape[axis];
  }
  Tensor source = x.expand(target);
  copy(out.resize(target).alloc(), source);
}

void expand_as(const Tensor& x, const Tensor& y, const Ints& shape, Output out) {
  expand(x, y.dtype == DType::Undefined ? shape : y.shape, out);
}

void expand_grad(const Tensor& x, const Tensor& dout, const Ints&, Output dx) {
  dx.assign(sum_to(dout, x.shape));
}

void broadcast_tensors(const Tensors& xs, const Outputs& outs) {
  for (size_t i = 0; i < xs.size(); ++i) copy(outs[i].alloc(), xs[i]);
}

void broadcast_tensors_grad(const Tensors& xs, const Tensors& douts, const Outputs& dxs) {
  for (size_t i = 0; i < xs.size(); ++i) {
    if (dxs[i]) dxs[i].assign(sum_to(douts[i], xs[i].shape));
  }
}

Ints grid_line(const Tensors& xs, int64_t axis) {
  require(xs[axis].rank() <= 1, "meshgrid takes vectors, not shape ", xs[axis].shape);
  return Ints::filled(xs.size(), 1).with(axis, xs[axis].numel());
}

void meshgrid(const Tensors& xs, const Outputs& outs) {
  Ints shape;
  for (const Tensor& x : xs) shape.push_back(x.numel());
  for (size_t i = 0; i < xs.size(); ++i) {
    copy(outs[i].resize(shape).alloc(), xs[i].view(grid_line(xs, i)));
  }
}

void meshgrid_grad(const Tensors& xs, const Tensors& douts, const Outputs& dxs) {
  for (size_t i = 0; i < xs.size(); ++i) {
    if (dxs[i]) dxs[i].assign(sum_to(douts[i], grid_line(xs, i)));
  }
}

// A tiling as a broadcast: each repeated axis gets another before it.
struct Tiling {
  Tiling(Ints shape, Ints times) {
    while (shape.size() < times.size()) shape.insert(0, 1);
    while (times.size() < shape.size()) times.insert(0, 1);
    for (int64_t axis = 0; axis < shape.size(); ++axis) {
      require(times[axis] >= 0, "cannot tile ", times, " times");
      result.push_back(times[axis] * shape[axis]);
      if (times[axis] != 1) once.push_back(1), repeated.push_back(times[axis]);
      if (shape[axis] != 1) once.push_back(shape[axis]), repeated.push_back(shape[axis]);
    }
  }
  Ints result, once, repeated;
};

void tile(const Tensor& x, const Ints& times, Output out) {
  Tiling tiling(x.shape, times);
  copy(out.resize(tiling.result).alloc().view(tiling.repeated), x.view(tiling.once));
}

void tile_grad(const Tensor& x, const Tensor& dout, const Ints& times, Output dx) {
  Tiling tiling(x.shape, times);
  Tensor parts = dout.reshape(tiling.repeated);
  if (parts.rank() <= kMostAxes || parts.numel() == 0) return dx.assign(sum_to(parts, tiling.once));
  Ints summed, kept;
  for (int64_t axis = 0; axis < parts.rank(); ++axis) {
    (tiling.once[axis] == 1 ? summed : kept).push_back(axis);
  }
  dx.assign(sum_over(parts.permute(summed + kept).reshape({-1, x.numel()}), {0}));
}

void check_output_size(int64_t given, int64_t actual) {
  require(given <= 0 || given == actual, "output_size is ", given, " but the repeats give ",
          actual);
}

Ints with_repeats(Ints shape, int64_t axis, int64_t repeats) {
  shape.insert(axis + 1, repeats);
  return shape;
}

void repeat_interleave(const Tensor& x, int64_t repeats, int64_t axis, int64_t output_size,
                       Output out) {
  require(repeats > 0, "cannot repeat ", repeats, " times");
  axis = wrap_axis(axis, x.rank());
  check_output_size(output_size, x.size(axis) * repeats);
  Tensor result = out.resize(x.shape.with(axis, x.size(axis) * repeats)).alloc();
  copy(result.view(with_repeats(x.shape, axis, repeats)), x.unsqueeze(axis + 1));
}

void repeat_interleave_grad(const Tensor& x, const Tensor& dout, int64_t repeats, int64_t axis,
                            int64_t, Output dx) {
  int64_t inner = x.shape.slice(wrap_axis(axis, x.rank()) + 1).product();
  dx.assign(sum_over(dout.reshape({inner ? x.numel() / inner : 0, repeats, inner}), {1}));
}

// The position that each of `total` results comes from.
Tensor repeated_positions(const Tensor& repeats, int64_t total) {
  return aclnn::RepeatInterleaveWithDim(positions(repeats.numel()), repeats, 0, total,
                                        empty({total}, DType::Int64));
}

void repeat_by_tensor(const Tensor& x, const Tensor& repeats, int64_t axis, int64_t output_size,
                      Output out) {
  axis = wrap_axis(axis, x.rank());
  require(repeats.numel() == x.size(axis), "repeats of shape ", repeats.shape, " do not fit axis ",
          axis, " of ", x.shape);
  int64_t total = 0;
  for (int64_t count : download_ints(repeats)) {
    require(count >= 0, "cannot repeat ", count, " times");
    total += count;
  }
  check_output_size(output_size, total);
  take_at(x, axis, {repeated_positions(repeats, total)},
          out.resize(x.shape.with(axis, total)).alloc());
}

void repeat_by_tensor_grad(const Tensor& x, const Tensor& repeats, const Tensor& dout, int64_t axis,
                           int64_t, Output dx) {
  add_at(fill(dx.alloc(), 0), wrap_axis(axis, x.rank()),
         {repeated_positions(repeats, dout.size(axis))}, dout);
}

}  // namespace

NPU_KERNEL(expand, expand, kAllTypes);
NPU_KERNEL(expand_grad, expand_grad, kAllTypes);
NPU_KERNEL(expand_as, expand_as, kAllTypes);
NPU_KERNEL(expand_as_grad, expand_grad, kAllTypes);
NPU_KERNEL(broadcast_tensors, broadcast_tensors, kAllTypes);
NPU_KERNEL(broadcast_tensors_grad, broadcast_tensors_grad, kAllTypes);
NPU_KERNEL(meshgrid, meshgrid, kAllTypes);
NPU_KERNEL(meshgrid_grad, meshgrid_grad, kAllTypes);
NPU_KERNEL(tile, tile, kAllTypes);
NPU_KERNEL(tile_grad, tile_grad, kAllTypes);
NPU_KERNEL(legacy_expand, tile, kAllTypes);
NPU_KERNEL(legacy_expand_grad, tile_grad, kAllTypes);
NPU_KERNEL(repeat_interleave, repeat_interleave, kAllTypes);
NPU_KERNEL(repeat_interleave_grad, repeat_interleave_grad, kAllTypes);
NPU_KERNEL(repeat_interleave_with_tensor_index, repeat_by_tensor, kAllTypes);
NPU_KERNEL(repeat_interleave_with_tensor_index_grad, repeat_by_tensor_grad, kAllTypes);

}  // namespace npu
