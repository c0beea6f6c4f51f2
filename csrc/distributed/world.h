#pragma once

#include "distributed/communicator.h"
#include "launch/tensor.h"

namespace npu {

// For kernels: sums a contiguous tensor, in place, over the ranks of Paddle's global group.
// A process that is in no group is the only rank.
void sum_over_ranks(const Tensor& x);

// As sum_over_ranks, over the group that Paddle has attached to the current kernel's context.
void reduce_over_kernel_group(const Tensor& x, Reduction how);

}  // namespace npu
