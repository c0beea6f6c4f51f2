// Normalisation over trailing axes.
#pragma once

#include "launch/kernel.h"

namespace npu {

// A tensor as the matrix whose rows are normalised.
struct Rows {
  Rows(const Tensor& x, int64_t first_axis) : dtype(x.dtype) {
    first_axis = wrap_axis(first_axis, x.rank());
    count = x.shape.slice(0, first_axis).product();
    length = x.shape.slice(first_axis).product();
  }

  Tensor matrix(const Tensor& x) const { return x ? x.reshape({count, length}) : x; }
  Tensor column(const Tensor& x) const { return x.reshape({count, 1}); }
  Tensor row(const Tensor& x) const { return x ? x.reshape({length}) : x; }
  Tensor new_statistic() const { return empty({count, 1}, DType::Float32); }
  // aclnn takes weights in the input's dtype or in float32, and both in the same one.
  Tensor weight(const Tensor& x, const Tensor& other = {}) const {
    if (!x) return x;
    require(x.numel() == length, "a weight has shape ", x.shape, " for rows of ", length);
    return row(x.dtype == dtype && (!other || other.dtype == dtype) ? x : cast(x, DType::Float32));
  }

  DType dtype;
  int64_t count, length;
};

// The rows whose elements are x's last axes, which must be `shape`.
Rows trailing(const Tensor& x, const Ints& shape);

// x / sqrt(mean(x * x) + epsilon) * scale, where the scale may be absent, and its gradient.
Tensor rms_normalized(const Rows& rows, const Tensor& x, const Tensor& scale, double epsilon,
                      Output rstd_out);
void rms_gradient(const Rows& rows, const Tensor& x, const Tensor& scale, const Tensor& rstd,
                  const Tensor& dy, Output dx_out, Output dscale_out);

}  // namespace npu
