// Paddle's legacy broadcasting, where an `axis` attribute places the operand of lower rank.
#pragma once

#include "launch/kernel.h"

namespace npu {

// A view of x that broadcasts in the usual way against `other`. Axis -1 is that way already.
Tensor aligned(const Tensor& x, const Tensor& other, int64_t axis);

// A binary kernel as its `_raw` form, which takes the axis.
template <void (*kernel)(const Tensor&, const Tensor&, Output)>
void with_axis(const Tensor& x, const Tensor& y, int64_t axis, Output out) {
  kernel(aligned(x, y, axis), aligned(y, x, axis), out);
}

}  // namespace npu
