// Pointwise arithmetic over lists of any length, through aclnn's Foreach ops.
//
// The tensors are vectors, contiguous and not empty, and those at one index have one length. They
// are all float32, or all float64, which no Foreach op takes and so costs launches for each. The
// result `to` may be one of the inputs, and is returned.
#pragma once

#include "kernels/common/factor.h"

namespace npu::foreach {

Tensors empty_like(const Tensors& x);
Tensors clone(const Tensors& x);

// to = x * a
Tensors scale(const Tensors& to, const Tensors& x, const Factor& a);
// to = x + a
Tensors shift(const Tensors& to, const Tensors& x, const Factor& a);
// to = x + a * y
Tensors add(const Tensors& to, const Tensors& x, const Factor& a, const Tensors& y);
// to = x + a * y * z
Tensors add_product(const Tensors& to, const Tensors& x, double a, const Tensors& y,
                    const Tensors& z);
// x += a * y / z
void add_quotient(const Tensors& x, const Factor& a, const Tensors& y, const Tensors& z);
// x += weight * (y - x)
void lerp(const Tensors& x, const Tensors& y, double weight);
// x = max(x, y)
void raise_to(const Tensors& x, const Tensors& y);
Tensors multiply(const Tensors& to, const Tensors& x, const Tensors& y);
Tensors divide(const Tensors& to, const Tensors& x, const Tensors& y);
Tensors sqrt(const Tensors& to, const Tensors& x);
Tensors abs(const Tensors& to, const Tensors& x);
void copy(const Tensors& to, const Tensors& x);

// A vector of each tensor's Euclidean norm.
Tensor norms(const Tensors& x);

// Zeroes a contiguous tensor of any of kFloats, together with others: see launch/held.h.
void zero_later(const Tensor& x);

}  // namespace npu::foreach
