#include "kernels/common/broadcast.h"

#include "kernels/common/arithmetic.h"

namespace npu {

Tensor aligned(const Tensor& x, const Tensor& other, int64_t axis) {
  int64_t missing = other.rank() - x.rank();
  if (axis == -1 || missing <= 0 || x.rank() == 0) return x;
  int64_t first = axis < 0 ? missing + axis + 1 : axis;
  require(0 <= first && first < other.rank(), "axis ", axis, " is out of range for rank ",
          other.rank());
  Tensor result = x;
  while (first + result.rank() < other.rank()) result = result.unsqueeze(result.rank());
  while (first + result.rank() > other.rank()) {
    require(result.shape.back() == 1, "shape ", x.shape, " does not fit into ", other.shape,
            " at axis ", axis);
    result = result.select(-1, 0);
  }
  return result;
}

Tensor Broadcast::sum_left(const Tensor& whole) const {
  return whole ? sum_to(whole, left(x_).shape) : whole;
}

Tensor Broadcast::sum_right(const Tensor& whole) const {
  return whole ? sum_to(whole, right(y_).shape) : whole;
}

}  // namespace npu
