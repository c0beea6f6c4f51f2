// For the gradients of products of a real and a complex tensor.
#pragma once

#include "kernels/common/complex.h"

namespace npu {

inline Tensor as_complex_as(const Tensor& x, const Tensor& other) {
  return is_complex(other.dtype) ? cast(x, other.dtype) : x;
}

// A real operand gets the real part.
inline void assign_gradient(const Output& out, const Tensor& gradient) {
  out.assign(is_complex(gradient.dtype) && !is_complex(out.dtype()) ? real_part(gradient)
                                                                    : gradient);
}

}  // namespace npu
