// Windows as tables of indices, for the shapes and dtypes that aclnn's image operators lack.
#pragma once

#include "kernels/common/windows.h"

namespace npu {

// Along one axis, each result is a weighted sum of equally many inputs.
struct Taps {
  Tensor gather(const Tensor& x, int64_t axis) const;
  // The gradient of `gather`, for an axis of `inputs` elements.
  Tensor scatter(const Tensor& dy, int64_t axis, int64_t inputs) const;

  Tensor index;    // [terms, results]
  Tensor weights;  // The same shape, or absent where each result is one input.
};

// The part of a window that lies in the image, along one axis.
struct Span {
  int64_t begin;
  int64_t end;
  double weight = 1;
};
using Spans = std::vector<Span>;

// With float64 weights.
Taps taps_of(const Spans& spans);

// The first maximum of each window and its index in the plane. Either result may be absent.
void gather_max(const Tensor& x, const std::vector<Spans>& axes, const Tensor& y,
                const Tensor& indices);
// Each element of dy, added at its index in the planes of dx.
void scatter_max_grad(const Tensor& indices, const Tensor& dy, const Tensor& dx);

}  // namespace npu
