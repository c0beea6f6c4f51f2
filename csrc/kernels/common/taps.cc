#include "kernels/common/taps.h"

#include "kernels/common/matmul.h"
#include "kernels/common/reduction.h"

namespace npu {
namespace {

Tensor before_axes(const Tensor& x, int64_t count) {
  return x.view(x.shape + Ints::filled(count, 1));
}

// A column for each window. A short window repeats its last index.
Tensor index_of(const Spans& spans) {
  int64_t widest = 0;
  for (const Span& span : spans) {
    if (span.begin < 0 || span.end <= span.begin) fall_back("a window is empty");
    widest = std::max(widest, span.end - span.begin);
  }
  Ints indices;
  for (int64_t k = 0; k < widest; ++k) {
    for (const Span& span : spans) indices.push_back(std::min(span.begin + k, span.end - 1));
  }
  return upload(indices).view({widest, -1});
}

Tensor select(const Tensor& x, int64_t axis, const Tensor& index) {
  return aclnn::IndexSelect(x, axis, index.view({-1}),
                            empty(x.shape.with(axis, index.numel()), x.dtype));
}

}  // namespace

Tensor Taps::gather(const Tensor& x, int64_t axis) const {
  if (!weights) return select(x, axis, index);
  Ints trailing = x.shape.slice(axis + 1);
  Tensor terms = select(x, axis, index).view(x.shape.slice(0, axis) + index.shape + trailing);
  return sum_over(terms * before_axes(weights, trailing.size()), {axis});
}

Tensor Taps::scatter(const Tensor& dy, int64_t axis, int64_t inputs) const {
  Tensor terms = weights ? dy.unsqueeze(axis) * before_axes(weights, dy.rank() - axis - 1) : dy;
  Tensor dx = zeros(dy.shape.with(axis, inputs), dy.dtype);
  return aclnn::IndexAdd(dx, axis, index.view({-1}),
                         terms.reshape(dy.shape.with(axis, index.numel())), 1, dx);
}

// Repeats share their weight, since a weight of 0 would turn an infinity into NaN.
Taps taps_of(const Spans& spans) {
  Tensor index = index_of(spans);
  std::vector<double> weights;
  for (int64_t k = 0; k < index.size(0); ++k) {
    for (auto [begin, end, weight] : spans) {
      int64_t last = end - begin - 1;
      weights.push_back(k < last ? weight : weight / (index.size(0) - last));
    }
  }
  return {index, upload(weights.data(), index.shape, DType::Float64)};
}

void gather_max(const Tensor& x, const std::vector<Spans>& axes, const Tensor& y,
                const Tensor& indices) {
  // The axes within a window come before those that count windows.
  int64_t rank = axes.size(), windows = 1;
  Tensor index;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t count = axes[axis].size();
    Ints shape = Ints::filled(2 * rank, 1).with(axis, -1).with(rank + axis, count);
    Tensor line = index_of(axes[axis]).view(shape);
    index = index ? aclnn::Add(line, index, x.size(2 + axis)) : line;
    windows *= count;
  }
  Tensor candidates = select(as_rows(x, 2), 1, index).view({x.size(0) * x.size(1), -1, windows});
  Tensor best =
      aclnn::ArgMax(candidates, 1, true, empty(candidates.shape.with(1, 1), DType::Int64));
  if (y) copy(y, gathered(candidates, 1, best).view(y.shape));
  if (!indices) return;
  Tensor places = index.view({-1, windows}).expand(candidates.shape);
  copy(indices, gathered(places, 1, best).view(indices.shape));
}

void scatter_max_grad(const Tensor& indices, const Tensor& dy, const Tensor& dx) {
  Ints planes = {dx.size(0) * dx.size(1), spatial(dx).product()};
  copy(dx, scattered(planes, 1, as_rows(indices, 2), as_rows(dy, 2)).view(dx.shape));
}

}  // namespace npu
