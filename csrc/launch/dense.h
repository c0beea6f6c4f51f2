// Conversions between Paddle's types and ours.
#pragma once

#include "launch/tensor.h"
#include "paddle/phi/core/dense_tensor.h"

namespace npu {

// Undefined for a type that CANN lacks.
DType from_paddle(phi::DataType dtype);
phi::DataType to_paddle(DType dtype);
// As from_paddle, but a type that CANN lacks sends the current kernel to the host bridge, unless
// that kernel only moves bytes.
DType element_type(phi::DataType dtype);

Ints from_paddle(const phi::DDim& dims);
phi::DDim to_paddle(const Ints& shape);

// The tensor's memory and view as they are, so its strides may be negative.
Tensor view_of(const phi::DenseTensor& dense);
// The tensor's values. A view with negative strides, which aclnn refuses, is copied.
Tensor from_paddle(const phi::DenseTensor& dense);

}  // namespace npu
