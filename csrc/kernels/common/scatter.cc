#include "kernels/common/scatter.h"

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// aclnnScatter's reductions.
enum : int64_t { kReplace, kAdd, kMultiply };

// CANN takes an expanded index for whole rows, and then neither multiplies nor looks at shapes.
Tensor scatter(const Tensor& x, int64_t axis, const Tensor& index, const Tensor& values,
               int64_t reduce) {
  return aclnn::Scatter(x, axis, contiguous(index), values.expand(index.shape), reduce, x);
}

std::pair<Tensor, Tensor> sorted(const Tensor& x, int64_t axis, bool descending) {
  Tensor values = empty_like(x), order = empty(x.shape, DType::Int64);
  aclnn::Sort(x, true, axis, descending, values, order);
  return {values, order};
}

// aclnn has no scatter of extremes on Atlas A2. Two stable sorts bring the best value for each
// index to the end of its run; the others become zero, and all are added to cleared elements.
Tensor scatter_extremes(const Tensor& x, int64_t axis, const Tensor& index, Tensor values,
                        bool largest, bool include_self) {
  values = values.expand(index.shape);
  if (include_self) {
    Tensor old = gather_along(x, axis, index);
    values = largest ? aclnn::Maximum(values, old) : aclnn::Minimum(values, old);
  }
  auto [ranked, by_value] = sorted(values, axis, !largest);
  auto [runs, by_index] = sorted(gather_along(index, axis, by_value), axis, false);
  int64_t pairs = index.size(axis) - 1;
  Tensor beaten = zeros(index.shape, DType::Bool);
  copy(beaten.narrow(axis, 0, pairs), runs.narrow(axis, 0, pairs) == runs.narrow(axis, 1, pairs));
  Tensor best = masked_fill(gather_along(ranked, axis, by_index), beaten, 0);
  return scatter_along(x, axis, runs, best, Combine::Add, false);
}

}  // namespace

Combine combine_named(const std::string& name) {
  if (name == "assign") return Combine::Assign;
  if (name == "add" || name == "ADD" || name == "SUM") return Combine::Add;
  if (name == "mul" || name == "multiply" || name == "MUL") return Combine::Multiply;
  if (name == "mean" || name == "MEAN") return Combine::Mean;
  if (name == "amax" || name == "MAX") return Combine::Max;
  if (name == "amin" || name == "MIN") return Combine::Min;
  fail("there is no reduction called ", name);
}

Tensor gather_along(const Tensor& x, int64_t axis, const Tensor& index) {
  return aclnn::Gather(x, axis, index, empty(index.shape, x.dtype));
}

Tensor scatter_along(const Tensor& x, int64_t axis, const Tensor& index, const Tensor& values,
                     Combine combine, bool include_self) {
  if (index.numel() == 0) return x;
  require(x.numel() > 0, "an index is out of range for shape ", x.shape);
  if (combine == Combine::Assign) return scatter(x, axis, index, values, kReplace);
  if (combine == Combine::Max || combine == Combine::Min) {
    return scatter_extremes(x, axis, index, values, combine == Combine::Max, include_self);
  }
  bool multiplies = combine == Combine::Multiply;
  if (!include_self) scatter(x, axis, index, full({}, multiplies ? 1 : 0, x.dtype), kReplace);
  return scatter(x, axis, index, values, multiplies ? kMultiply : kAdd);
}

Tensor hits(const Ints& shape, int64_t axis, const Tensor& index, int64_t start) {
  return scatter_along(full(shape, start, DType::Int32), axis, index, full({}, 1, DType::Int32),
                       Combine::Add);
}

Tensor quotient(const Tensor& x, const Tensor& y) {
  if (!is_integral(x.dtype)) return cast(widen(x) / y, x.dtype);
  Tensor whole = cast(x, DType::Int64), divisor = cast(y, DType::Int64);
  return cast(aclnn::FloorDivide(whole - aclnn::FmodTensor(whole, divisor), divisor), x.dtype);
}

}  // namespace npu
