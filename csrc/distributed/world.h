#pragma once

#include "distributed/communicator.h"
#include "launch/tensor.h"

namespace npu {

// For kernels: sums a contiguous tensor, in place, over the ranks of Paddle's global group.
// A process that is in no group is the only rank.
void sum_over_ranks(const Tensor& x);

// The group that Paddle has attached to the current kernel's context.
const Communicator& kernel_group();

// The memory of a contiguous tensor.
inline Buffer buffer_of(const Tensor& x) { return {x.address(), size_t(x.numel()), x.dtype}; }

// As sum_over_ranks, over the kernel's group.
void reduce_over_kernel_group(const Tensor& x, Reduction how);

}  // namespace npu
