// What kernels that reduce, scan or sort along axes share.
#pragma once

#include "kernels/common/arithmetic.h"

namespace npu {

// The axes that a reduction of one tensor runs over.
struct Reduced {
  // No dims means every axis, as it does in Paddle.
  Reduced(const Tensor& x, const Ints& dims, bool all = false);

  // A result, or its gradient, in the shape that broadcasts against the input.
  Tensor kept(const Tensor& result) const { return result.reshape(shape); }
  Tensor kept(const Output& out) const { return out.alloc().view(shape); }
  // The input as a matrix with one row for each result.
  Tensor rows(const Tensor& x) const;
  // Undoes `rows`.
  Tensor from_rows(const Tensor& matrix) const;
  Tensor sum(const Tensor& x) const { return sum_over(x, axes, true); }
  // Of floating or complex values.
  Tensor mean(const Tensor& x) const;

  Ints axes;
  // The input's shape with 1 along the axes.
  Ints shape;
  // How many elements make one result.
  int64_t terms = 1;

 private:
  Ints input_shape_;
  Ints order_;
};

// x with one axis if it has none.
inline Tensor with_an_axis(const Tensor& x) { return x.rank() ? x : x.unsqueeze(0); }

// The running sum, in x's dtype.
inline Tensor running_sum(const Tensor& x, int64_t axis, bool exclusive = false,
                          bool reverse = false) {
  return aclnn::CumsumV2(x, axis, exclusive, reverse, empty_like(x));
}

}  // namespace npu
