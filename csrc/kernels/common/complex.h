// The parts of complex tensors. aclnn has almost no operators for them, so these are views.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Views of a complex tensor, which can be written through.
Tensor real_part(const Tensor& x);
Tensor imag_part(const Tensor& x);

// A contiguous x with each complex element as two real ones, side by side along the last axis.
Tensor as_pairs(const Tensor& x);

// x itself where it is real or absent.
Tensor conj(const Tensor& x);

// real + i imag, broadcast. Half types give complex64.
Tensor make_complex(const Tensor& real, const Tensor& imag);

}  // namespace npu
