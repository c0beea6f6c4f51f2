// Joining tensors along an axis and splitting them again, in any dtype and rank.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Writes the pieces side by side into the contiguous `whole`, and returns it. Empty pieces may
// have any shape.
Tensor join_into(const Tensor& whole, const Tensors& pieces, int64_t axis);

// The same, into a new tensor.
Tensor join(const Tensors& pieces, int64_t axis);

// The reverse, into contiguous pieces. One that has a shape but no memory is passed over.
void split_into(const Tensors& pieces, const Tensor& whole, int64_t axis);

}  // namespace npu
