// The two halves of a last axis, as gated activations use them.
#pragma once

#include "launch/kernel.h"

namespace npu {

// A view of half 0 or 1.
inline Tensor half_of(const Tensor& x, int64_t which) {
  require(x.size(-1) % 2 == 0, "the last axis of ", x.shape, " must be even");
  return x.narrow(-1, which * x.size(-1) / 2, x.size(-1) / 2);
}

inline Tensor join_halves(const Tensor& first, const Tensor& second) {
  Tensor whole = empty(first.shape.with(-1, 2 * first.size(-1)), first.dtype);
  copy(half_of(whole, 0), first);
  copy(half_of(whole, 1), second);
  return whole;
}

}  // namespace npu
