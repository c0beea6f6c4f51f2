// Kernels that give the same elements another shape or order. With FLAGS_use_stride_kernel, eager
// mode makes most of these as views, and never comes here.
#include "kernels/common/join.h"

namespace npu {
namespace {

// Paddle has worked out the output's shape; the other arguments only told it how.
template <class... Attributes>
void reshape(const Tensor& x, Attributes..., Output out) {
  Ints shape = out.shape();
  require(shape.product() == x.numel(), "cannot reshape ", x.shape, " to ", shape);
  out.assign(x);
}

// The second output carries x's shape for the gradient, and has no data.
template <class... Attributes>
void reshape_with_xshape(const Tensor& x, Attributes..., Output out, Output) {
  reshape<>(x, out);
}

// The legacy operator cannot work out a shape that comes in tensors. An extent of 0 means x's.
void legacy_reshape(const Tensor& x, const Ints& shape, Output out, Output) {
  if (x.numel() == 0) return reshape<>(x, out);
  Ints target = shape;
  for (int64_t axis = 0; axis < target.size(); ++axis) {
    if (target[axis] == 0) target[axis] = x.size(axis);
  }
  Tensor result = x.reshape(target);
  out.resize(result.shape).assign(result);
}

template <class... Attributes>
void reshape_grad(const Tensor&, const Tensor& dout, Attributes..., Output dx) {
  reshape<>(dout, dx);
}

void flatten2_grad(const Tensor&, const Tensor&, const Tensor& dout, int64_t, Output dx) {
  reshape<>(dout, dx);
}

void transpose(const Tensor& x, const Ints& order, Output out) {
  Tensor source = out.aliases(x) ? clone(x) : x;
  out.assign(order.empty() ? source : source.permute(order));
}

void transpose_grad(const Tensor& dout, const Ints& order, Output dx) {
  Ints inverse = order;
  for (int64_t i = 0; i < order.size(); ++i) inverse[wrap_axis(order[i], order.size())] = i;
  transpose(dout, inverse, dx);
}

void flip_kernel(const Tensor& x, const Ints& axes, Output out) {
  out.assign(flip(x, wrap_axes(axes, x.rank())));
}

Tensor rolled_along(const Tensor& x, int64_t shift, int64_t axis) {
  int64_t size = x.size(axis), moved = (shift % size + size) % size;
  if (moved == 0) return x;
  return join({x.slice(axis, size - moved, size), x.slice(axis, 0, size - moved)}, axis);
}

Tensor rolled(Tensor x, const Ints& shifts, const Ints& axes, int64_t direction) {
  require(shifts.size() == std::max<int64_t>(axes.size(), 1), "shifts ", shifts,
          " do not match axes ", axes);
  if (x.numel() == 0) return x;
  if (axes.empty()) return rolled_along(x.reshape({-1}), direction * shifts[0], 0);
  for (int64_t i = 0; i < axes.size(); ++i) x = rolled_along(x, direction * shifts[i], axes[i]);
  return x;
}

void roll(const Tensor& x, const Ints& shifts, const Ints& axes, Output out) {
  out.assign(rolled(x, shifts, axes, 1));
}

void roll_grad(const Tensor&, const Tensor& dout, const Ints& shifts, const Ints& axes, Output dx) {
  dx.assign(rolled(dout, shifts, axes, -1));
}

constexpr auto flatten = reshape<int64_t, int64_t>;
constexpr auto flatten_with_xshape = reshape_with_xshape<int64_t, int64_t>;

}  // namespace

NPU_KERNEL(reshape, reshape<const Ints&>, kAllTypes).only_moves_bytes();
NPU_KERNEL(reshape_with_xshape, legacy_reshape, kAllTypes);
NPU_KERNEL(reshape_grad, reshape_grad<>, kAllTypes).only_moves_bytes();
NPU_KERNEL(flatten, flatten, kAllTypes);
NPU_KERNEL(flatten_with_xshape, flatten_with_xshape, kAllTypes);
NPU_KERNEL(flatten_grad, reshape_grad<>, kAllTypes);
NPU_KERNEL(flatten2, reshape_with_xshape<int64_t>, kAllTypes);
NPU_KERNEL(flatten2_grad, flatten2_grad, kAllTypes);
NPU_KERNEL(squeeze, reshape<const Ints&>, kAllTypes);
NPU_KERNEL(squeeze_with_xshape, reshape_with_xshape<const Ints&>, kAllTypes);
NPU_KERNEL(squeeze_grad, reshape_grad<const Ints&>, kAllTypes);
NPU_KERNEL(unsqueeze, reshape<const Ints&>, kAllTypes);
NPU_KERNEL(unsqueeze_with_xshape, reshape_with_xshape<const Ints&>, kAllTypes);
NPU_KERNEL(unsqueeze_grad, reshape_grad<>, kAllTypes);
NPU_KERNEL(transpose, transpose, kAllTypes | kWideUnsigned).only_moves_bytes();
NPU_KERNEL(transpose_grad, transpose_grad, kAllTypes);
NPU_KERNEL(flip, flip_kernel, kAllTypes);
NPU_KERNEL(reverse, flip_kernel, kAllTypes);
NPU_KERNEL(roll, roll, kAllTypes);
NPU_KERNEL(roll_grad, roll_grad, kAllTypes);

}  // namespace npu
