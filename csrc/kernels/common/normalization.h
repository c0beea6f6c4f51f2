// What the normalisation kernels share.
#pragma once

#include <string>

#include "kernels/common/reduction.h"

namespace npu {

// The channel axis for one of Paddle's layout names, such as NCHW or NLC.
int64_t channel_axis(const Tensor& x, const std::string& layout);

// One value for each channel, in a shape that broadcasts against x; absent if `values` is.
Tensor along_axis(const Tensor& values, const Tensor& x, int64_t axis);

// Every axis of x but one.
Ints other_axes(const Tensor& x, int64_t axis);

// Paddle keeps the variance where aclnn keeps 1 / sqrt(variance + epsilon). Its composite
// gradients read that output, so it must hold what Paddle says.
inline Tensor variance_from(const Tensor& rstd, double epsilon) {
  return aclnn::PowTensorScalar(rstd, -2.0) - epsilon;
}
inline Tensor rstd_from(const Tensor& variance, double epsilon) {
  return aclnn::Rsqrt(widen(variance) + epsilon);
}

// The outputs of a normalisation's gradient kernel.
struct NormGradients {
  Ints mask() const { return {bool(x), bool(scale), bool(bias)}; }
  // Sets them all to zero if the input is empty, which leaves nothing else to do.
  bool finish_if_empty(const Tensor& input) const;

  Output x;
  Output scale;
  Output bias;
};

// The double gradient of y = (x - mean) * rstd * scale + bias.
// Absent tensors are zero, or one for the scale.
struct NormDoubleGradient {
  void compute(Output dx, Output dscale, Output ddy) const;

  Tensor x, scale, dy, ddx, ddscale, ddbias;
  // These broadcast against x.
  Tensor mean, rstd;
  int64_t channel_axis;
  // The axes that the statistics were taken over; none where they are constants.
  Ints axes;
};

}  // namespace npu
