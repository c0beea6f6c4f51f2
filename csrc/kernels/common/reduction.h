// What kernels that reduce, scan or sort along axes share.
#pragma once

#include "kernels/common/arithmetic.h"

namespace npu {

// The axes that a reduction of one tensor runs over.
struct Reduced {
  // No dims means every axis, as it does in Paddle.
  Reduced(const Layout& x, const Ints& dims, bool all = false);

  // A result, or its gradient, in the shape that broadcasts against the input.
  Tensor kept(const Tensor& result) const { return result.reshape(shape); }
  Tensor kept(const Output& out) const { return out.alloc().view(shape); }
  // The input as a matrix with one row for each result.
  Tensor rows(const Tensor& x) const;
  // Undoes `rows`.
  Tensor from_rows(const Tensor& matrix) const;
  // Calls api(x, axes, result) and returns `result`, which has `shape`. Where x has more axes than
  // aclnn takes, neighbours that are both reduced or both kept become one.
  template <class Api>
  Tensor apply(const Tensor& x, const Tensor& result, Api api) const {
    if (x.rank() <= kMaxRank) return api(x, axes, result), result;
    const Reduced fewer = merged();
    api(x.reshape(fewer.input_shape_), fewer.axes, result.view(fewer.shape));
    return result;
  }
  Tensor sum(const Tensor& x) const { return sum_over(x, axes, true); }
  // Of floating or complex values.
  Tensor mean(const Tensor& x) const;

  Ints axes;
  // The input's shape with 1 along the axes.
  Ints shape;
  // How many elements make one result.
  int64_t terms = 1;

 private:
  static constexpr int64_t kMaxRank = 8;

  Reduced merged() const;

  Ints input_shape_;
  Ints order_;
};

// Zeroes those of the outputs that are wanted.
void fill_zero(std::initializer_list<Output> outputs);

// x with one axis if it has none.
inline Tensor with_an_axis(const Tensor& x) { return x.rank() ? x : x.unsqueeze(0); }

// Infinities become the largest finite numbers, so that differences of them are not NaN.
Tensor finite(const Tensor& x);

// The running sum, in x's dtype.
inline Tensor running_sum(const Tensor& x, int64_t axis, bool exclusive = false,
                          bool reverse = false) {
  return aclnn::CumsumV2(x, axis, exclusive, reverse, empty_like(x));
}

// The running maximum, in x's dtype.
inline Tensor running_max(const Tensor& x, int64_t axis) {
  return aclnn::Cummax(x, axis, empty_like(x), empty(x.shape, DType::Int32));
}

// 0, 1, ..., count - 1.
inline Tensor positions(int64_t count) {
  return aclnn::Arange(0, count, 1, empty({count}, DType::Int64));
}

// x's elements at `index` along an axis, in the shape of `index`.
inline Tensor gathered(const Tensor& x, int64_t axis, const Tensor& index) {
  return aclnn::Gather(x, axis, index, empty(index.shape, x.dtype));
}

// The reverse: zeros of this shape, to which `values` are added at `index` along an axis.
Tensor scattered(const Ints& shape, int64_t axis, const Tensor& index, const Tensor& values);

// The values in rising order along an axis, and where each came from. Ties keep their order,
// except in float64.
struct Sorted {
  Sorted(const Tensor& x, int64_t axis);

  Tensor values;
  Tensor order;
};

// Whether each element differs from the one before it along an axis. The first does.
Tensor starts_run(const Tensor& x, int64_t axis);

}  // namespace npu
