// Special functions that aclnn lacks, composed to the precision of float32 or float64.
#pragma once

#include "launch/kernel.h"

namespace npu {

// The derivative of digamma of this order.
Tensor polygamma(const Tensor& x, int64_t order);

// exp(-|x|) I(x), where I is the modified Bessel function of the first kind of order 0 or 1.
Tensor scaled_bessel(const Tensor& x, int order);

}  // namespace npu
