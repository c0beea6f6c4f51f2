#include "kernels/common/arithmetic.h"

namespace npu {

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Scalar& value) {
  Ints shape = broadcast_shapes(x.shape, mask.shape);
  if (is_complex(x.dtype) || x.dtype == DType::Float64) {
    return aclnn::SWhere(mask, full({}, value, x.dtype), x);
  }
  Tensor result = shape == x.shape ? writable(x) : clone(x.expand(shape));
  return aclnn::InplaceMaskedFillScalar(result, mask, value.as(x.dtype));
}

Tensor sum_over(const Tensor& x, const Ints& axes, bool keep_dims) {
  Ints shape = reduced_shape(x.shape, axes, keep_dims);
  if (x.numel() == 0) return zeros(shape, x.dtype);
  if (shape.product() == x.numel()) return x.reshape(shape);
  return aclnn::ReduceSum(x, axes, keep_dims, x.dtype, empty(shape, x.dtype));
}

Tensor sum_to(const Tensor& x, const Ints& shape) {
  if (x.shape == shape) return x;
  if (x.numel() == 0) return zeros(shape, x.dtype);
  Ints axes;
  for (int64_t axis = 0, lead = x.rank() - shape.size(); axis < x.rank(); ++axis) {
    if (axis < lead || shape[axis - lead] != x.shape[axis]) axes.push_back(axis);
  }
  return sum_over(x, axes).reshape(shape);
}

}  // namespace npu
