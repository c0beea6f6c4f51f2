#pragma once

#include "launch/tensor.h"

namespace npu {

// For kernels: sums a contiguous tensor, in place, over the ranks of Paddle's global group.
// A process that is in no group is the only rank.
void sum_over_ranks(const Tensor& x);

}  // namespace npu
