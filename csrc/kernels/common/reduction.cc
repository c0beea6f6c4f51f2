#include "kernels/common/reduction.h"

#include <cfloat>
#include <cmath>

namespace npu {

Reduced::Reduced(const Layout& x, const Ints& dims, bool all)
    : axes(all || dims.empty() ? Ints::range(0, x.rank()) : wrap_axes(dims, x.rank())),
      shape(reduced_shape(x.shape, axes, true)),
      input_shape_(x.shape) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!axes.contains(axis)) order_.push_back(axis);
  }
  for (int64_t axis : axes) order_.push_back(axis), terms *= x.shape[axis];
}

Tensor Reduced::rows(const Tensor& x) const {
  return x.permute(order_).reshape({shape.product(), terms});
}

Tensor Reduced::from_rows(const Tensor& matrix) const {
  Ints permuted, inverse = order_;
  for (int64_t i = 0; i < order_.size(); ++i) {
    permuted.push_back(input_shape_[order_[i]]);
    inverse[order_[i]] = i;
  }
  return matrix.reshape(permuted).permute(inverse);
}

Tensor Reduced::mean(const Tensor& x) const {
  if (terms == 0) return full(shape, NAN, x.dtype);
  if (terms == 1) return x;
  return apply(x, empty(shape, x.dtype), [](const Tensor& in, const Ints& dims, const Tensor& to) {
    aclnn::Mean(in, dims, true, in.dtype, to);
  });
}

Reduced Reduced::merged() const {
  Ints extents, dims;
  for (int64_t axis = 0; axis < input_shape_.size(); ++axis) {
    if (axis == 0 || axes.contains(axis) != axes.contains(axis - 1)) {
      if (axes.contains(axis)) dims.push_back(extents.size());
      extents.push_back(1);
    }
    extents.back() *= input_shape_[axis];
  }
  return Reduced(Layout(extents, DType::Undefined), dims);
}

void fill_zero(std::initializer_list<Output> outputs) {
  for (const Output& out : outputs) {
    if (out) fill(out.alloc(), 0);
  }
}

Tensor finite(const Tensor& x) {
  const double limit = x.dtype == DType::Float64 ? DBL_MAX : FLT_MAX;
  return aclnn::Clamp(x, -limit, limit);
}

Tensor scattered(const Ints& shape, int64_t axis, const Tensor& index, const Tensor& values) {
  Tensor result = zeros(shape, values.dtype);
  return index.numel() ? aclnn::ScatterAdd(result, axis, index, values, result) : result;
}

Sorted::Sorted(const Tensor& x, int64_t axis)
    : values(empty_like(x)), order(empty(x.shape, DType::Int64)) {
  // Only Topk takes float64. It promises no order among ties, but the values are the same.
  if (x.dtype == DType::Float64) {
    aclnn::Topk(x, x.size(axis), axis, false, true, values, order);
  } else {
    aclnn::Sort(x, true, axis, false, values, order);
  }
}

Tensor starts_run(const Tensor& x, int64_t axis) {
  Tensor starts = full(x.shape, true, DType::Bool);
  if (const int64_t rest = x.size(axis) - 1; rest > 0) {
    aclnn::NeTensor(x.narrow(axis, 1, rest), x.narrow(axis, 0, rest), starts.narrow(axis, 1, rest));
  }
  return starts;
}

}  // namespace npu
