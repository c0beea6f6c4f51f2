// Rotary position embedding.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Turns pairs of features: neighbours if `interleaved`, otherwise one from each half. Features
// beyond the tables' width are left as they are.
class Rotary {
 public:
  // Without `sin` and `cos`, the angles come from `base`.
  Rotary(const Tensor& q, const Tensor& sin, const Tensor& cos, const Tensor& positions = {},
         bool interleaved = false, bool time_major = false, double base = 10000);

  // `backward` applies the transposed map.
  void apply(const Tensor& x, const Output& out, bool backward) const;

 private:
  // The first or second members of the pairs.
  Tensor half(const Tensor& x, int side) const;

  bool interleaved_, time_major_;
  Tensor sin_, cos_;
};

}  // namespace npu
