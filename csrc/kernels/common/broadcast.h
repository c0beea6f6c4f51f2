// Paddle's legacy broadcasting, where an `axis` attribute places the operand of lower rank.
#pragma once

#include "launch/kernel.h"

namespace npu {

// A view of x that broadcasts in the usual way against `other`. Axis -1 is that way already.
Tensor aligned(const Tensor& x, const Tensor& other, int64_t axis);

// The places of two operands in a broadcast, for gradients. Only their shapes are read.
class Broadcast {
 public:
  Broadcast(const Tensor& x, const Tensor& y, int64_t axis) : x_(x), y_(y), axis_(axis) {}

  // These align x and y, or tensors of their shapes.
  Tensor left(const Tensor& like_x) const { return aligned(like_x, y_, axis_); }
  Tensor right(const Tensor& like_y) const { return aligned(like_y, x_, axis_); }
  // These sum a tensor of the broadcast shape down to an operand's. An absent one stays absent.
  Tensor sum_left(const Tensor& whole) const;
  Tensor sum_right(const Tensor& whole) const;

 private:
  const Tensor& x_;
  const Tensor& y_;
  int64_t axis_;
};

// A binary kernel as its `_raw` form, which takes the axis. Legacy ops infer no output dtype.
template <void (*kernel)(const Tensor&, const Tensor&, Output)>
void with_axis(const Tensor& x, const Tensor& y, int64_t axis, Output out) {
  kernel(aligned(x, y, axis), aligned(y, x, axis), out.retype(promote(x.dtype, y.dtype)));
}

}  // namespace npu
