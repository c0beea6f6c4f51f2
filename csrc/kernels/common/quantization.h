// Paddle's symmetric quantisation, which maps -scale..scale to the whole numbers -limit..limit.
// Scales stay on the device, and half types are computed in float32.
#pragma once

#include "launch/kernel.h"

namespace npu {

// As an axis: one scale for the whole tensor.
constexpr int64_t kPerTensor = -1;

// The largest magnitude in x, or in each slice of it along an axis.
Tensor abs_max(const Tensor& x, int64_t axis = kPerTensor);

Tensor round_half_away(const Tensor& x);

// Round type 0 rounds ties to even and allows -limit - 1; type 1 rounds them away from zero.
Tensor quantize(const Tensor& x, const Tensor& scale, int64_t axis, int64_t limit,
                int64_t round_type);
Tensor dequantize(const Tensor& x, const Tensor& scale, int64_t axis, double limit);

// The running mean of a tensor's largest magnitude, as `accum` / `state`.
struct MovingScale {
  MovingScale(const Tensor& x, const Tensor& old_accum, const Tensor& old_state, double rate);
  void store(const Output& out_scale, const Output& out_state, const Output& out_accum) const;

  Tensor accum, state, scale;
};

}  // namespace npu
