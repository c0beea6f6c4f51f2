// Elements chosen along one axis by an index of the same rank, as in PyTorch's gather and scatter.
#pragma once

#include <string>

#include "launch/kernel.h"

namespace npu {

enum class Combine { Assign, Add, Multiply, Mean, Max, Min };

// From any of Paddle's spellings.
Combine combine_named(const std::string& name);

// Negative indices count from the end.
Tensor gather_along(const Tensor& x, int64_t axis, const Tensor& index);

// Combines `values`, which are broadcast to the index, into x itself, and returns x. The index must
// not be negative. Without `include_self`, the elements that it names lose their old values first.
// Mean only adds: divide by `hits`.
Tensor scatter_along(const Tensor& x, int64_t axis, const Tensor& index, const Tensor& values,
                     Combine combine, bool include_self = true);

// How often the index names each element of a tensor of `shape`, plus `start`, as int32.
Tensor hits(const Ints& shape, int64_t axis, const Tensor& index, int64_t start = 0);

// x / y in x's dtype, with integers rounded towards zero.
Tensor quotient(const Tensor& x, const Tensor& y);

}  // namespace npu
