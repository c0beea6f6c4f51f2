// Keeps the memory that a gradient formula touches small.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Where the last, pointwise step of a kernel with one output writes, before Output::assign: over
// the input that Paddle has given up for the output, or else over a spent temporary.
inline Out reused_for(const Output& out, std::initializer_list<const Tensor*> inputs,
                      const Tensor& spare = {}) {
  auto fits = [&](const Tensor& x) {
    return x.is_contiguous() && x.dtype == out.dtype() && x.shape == out.shape();
  };
  for (const Tensor* input : inputs) {
    if (out.aliases(*input) && fits(*input)) return *input;
  }
  return out && spare.holder.use_count() == 1 && fits(spare) ? Out(spare) : Out(out);
}

}  // namespace npu
