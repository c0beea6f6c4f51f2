#pragma once

#include "kernels/common/arithmetic.h"

namespace npu {

// A mask of x's shape that is set at the first largest element along a wrapped axis.
inline Tensor first_maximum(const Tensor& x, int64_t axis) {
  Tensor found = aclnn::ArgMax(x, axis, true, empty(x.shape.with(axis, 1), DType::Int32));
  Tensor positions = aclnn::Arange(0, x.shape[axis], 1, empty({x.shape[axis]}, DType::Int32));
  return found == positions.view(Ints::filled(x.rank(), 1).with(axis, -1));
}

}  // namespace npu
