// Tensors from the numbers in an attribute.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Sets `to`, which may be any view, from row-major `values` of a shape that broadcasts to it.
void write_literals(const Tensor& to, const std::vector<Scalar>& values, const Ints& shape);

}  // namespace npu
