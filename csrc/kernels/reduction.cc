// Sums, means, products and extremes over axes.
#include "kernels/common/reduction.h"

#include <cmath>

#include "kernels/common/complex.h"

namespace npu {
namespace {

// Most reductions have a second form, which takes `reduce_all`.
template <void (*raw)(const Tensor&, const Ints&, bool, bool, Output)>
void over_dims(const Tensor& x, const Ints& dims, bool keep_dims, Output out) {
  raw(x, dims, keep_dims, false, out);
}

void sum_raw(const Tensor& x, const Ints& dims, bool, bool all, DType, Output out) {
  Reduced over(x, dims, all);
  if (over.terms == 0) return void(fill(out.alloc(), 0));
  if (over.terms == 1) return out.assign(x);
  over.apply(x, over.kept(out), [](const Tensor& in, const Ints& axes, const Tensor& to) {
    aclnn::ReduceSum(in, axes, true, to.dtype, to);
  });
}

void sum(const Tensor& x, const Ints& dims, DType dtype, bool keep_dims, Output out) {
  sum_raw(x, dims, keep_dims, false, dtype, out);
}

void sum_grad(const Tensor& x, const Tensor& dout, const Ints& dims, bool, bool all, Output dx) {
  copy(dx.alloc(), Reduced(x, dims, all).kept(dout));
}

Tensor zero_where_nan(const Tensor& values, const Tensor& x) {
  if (is_integral(x.dtype)) return values;
  return aclnn::SWhere(x == x, values, zeros({}, values.dtype));
}

void nansum(const Tensor& x, const Ints& dims, DType dtype, bool keep_dims, Output out) {
  sum(zero_where_nan(x, x), dims, dtype, keep_dims, out);
}

void nansum_grad(const Tensor& x, const Tensor& dout, const Ints& dims, bool, bool all, Output dx) {
  dx.assign(zero_where_nan(Reduced(x, dims, all).kept(dout), x));
}

void reduce_as(const Tensor& x, const Tensor& target, Output out) {
  require(broadcast_shapes(x.shape, target.shape) == x.shape, "shape ", x.shape,
          " cannot be reduced to ", target.shape);
  out.assign(sum_to(cast(x, out.dtype()), target.shape));
}

void reduce_as_grad(const Tensor&, const Tensor&, const Tensor& dout, Output dx) {
  copy(dx.alloc(), dout);
}

// The truth of all or any of x. aclnn takes no complex numbers here.
template <bool kAll>
void truth(const Tensor& x, const Ints& dims, bool, bool all, Output out) {
  Reduced over(x, dims, all);
  out.retype(DType::Bool);
  if (over.terms == 0) return void(fill(out.alloc(), kAll));
  Tensor values = is_complex(x.dtype) ? (real_part(x) != 0) | (imag_part(x) != 0) : x;
  if (over.terms == 1) return out.assign(values);
  over.apply(values, over.kept(out), [](const Tensor& in, const Ints& axes, const Tensor& to) {
    (kAll ? aclnn::All : aclnn::Any)(in, axes, true, to);
  });
}

void mean_raw(const Tensor& x, const Ints& dims, bool keep_dims, bool all, Output out) {
  if (x.dtype == DType::Bool) return truth<false>(x, dims, keep_dims, all, out);
  Reduced over(x, dims, all);
  if (!is_integral(x.dtype)) return out.assign(over.mean(x));
  if (over.terms == 0) return void(fill(out.alloc(), Scalar(NAN).as(x.dtype)));
  // Paddle rounds the mean of integers towards zero.
  Tensor total = over.sum(x), terms = full({}, over.terms, x.dtype);
  out.assign(aclnn::FloorDivide(total - aclnn::FmodTensor(total, terms), terms));
}

void mean_all(const Tensor& x, Output out) { mean_raw(x, {}, false, true, out); }

void mean_grad(const Tensor& x, const Tensor& dout, const Ints& dims, bool, bool all, Output dx) {
  Reduced over(x, dims, all);
  // The count could overflow float16, and its reciprocal is multiplied in float32.
  aclnn::Muls(over.kept(dout).expand(x.shape), 1.0 / over.terms, dx);
}

void mean_all_grad(const Tensor& x, const Tensor& dout, Output dx) {
  mean_grad(x, dout, {}, false, true, dx);
}

template <bool kLargest>
void extreme(const Tensor& x, const Ints& dims, bool, bool all, Output out) {
  Reduced over(x, dims, all);
  if (over.shape.product() == 0 || out.shape().product() == 0) return void(out.alloc());
  require(over.terms > 0, "an empty axis has no ", kLargest ? "maximum" : "minimum");
  if (over.terms == 1) return out.assign(x);
  over.apply(x, over.kept(out), [](const Tensor& in, const Ints& axes, const Tensor& to) {
    (kLargest ? aclnn::Amax : aclnn::Amin)(in, axes, true, to);
  });
}

// Ties share the gradient evenly.
void extreme_grad(const Tensor& x, const Tensor& out, const Tensor& dout, const Ints& dims, bool,
                  bool all, Output dx) {
  if (x.numel() == 0) return void(dx.alloc());
  Reduced over(x, dims, all);
  Tensor slope = widen(over.kept(dout)), chosen = cast(x == over.kept(out), slope.dtype);
  aclnn::Mul(chosen, slope / over.sum(chosen), dx);
}

// Atlas A2 finds positions in int32, whatever the result's dtype, so a longer axis goes in pieces.
template <bool kLargest>
Tensor find_extreme(const Tensor& x, const Ints& axes, const Tensor& to) {
  constexpr int64_t kPiece = 1 << 26;
  const int64_t axis = axes[0], length = x.size(axis);
  if (length <= INT32_MAX) return (kLargest ? aclnn::ArgMax : aclnn::ArgMin)(x, axis, true, to);
  Ints shape = to.shape.with(axis, (length + kPiece - 1) / kPiece);
  Tensor places = empty(shape, DType::Int64), extremes = empty(shape, x.dtype);
  for (int64_t i = 0, first = 0; first < length; ++i, first += kPiece) {
    Tensor piece = x.narrow(axis, first, std::min(kPiece, length - first));
    Tensor place = find_extreme<kLargest>(piece, axes, empty(to.shape, DType::Int64));
    copy(extremes.narrow(axis, i, 1), gathered(piece, axis, place));
    copy(places.narrow(axis, i, 1), place + first);
  }
  Tensor winner = find_extreme<kLargest>(extremes, axes, empty(to.shape, DType::Int64));
  return copy(to, gathered(places, axis, winner));
}

template <bool kLargest>
void arg_extreme(const Tensor& x, const Scalar& axis, bool, bool flatten, DType, Output out) {
  Tensor values = flatten ? x.reshape({x.numel()}) : with_an_axis(x);
  Reduced over(values, {flatten ? 0 : axis.integer()});
  if (out.shape().product() == 0) return void(out.alloc());
  require(over.terms > 0, "an empty axis has no ", kLargest ? "maximum" : "minimum");
  over.apply(values, over.kept(out), find_extreme<kLargest>);
}

Tensor product(const Tensor& x, const Reduced& over) {
  if (over.terms == 0) return full(over.shape, 1, x.dtype);
  if (over.terms == 1) return x;
  Tensor result = empty(over.shape, x.dtype);
  if (over.axes.size() == 1) return aclnn::ProdDim(x, over.axes[0], true, x.dtype, result);
  aclnn::ProdDim(over.rows(x), 1, false, x.dtype, result.view({result.numel()}));
  return result;
}

void prod(const Tensor& x, const Ints& dims, bool, bool all, Output out) {
  out.assign(product(widen(x), Reduced(x, dims, all)));
}

// The product of the other elements, which out / x would not give where x is 0.
void prod_grad(const Tensor& x, const Tensor&, const Tensor& dout, const Ints& dims, bool, bool all,
               Output dx) {
  Reduced over(x, dims, all);
  Tensor zero = x == 0, factors = masked_fill(widen(x), zero, 1), count = cast(zero, DType::Int32);
  Tensor others = masked_fill(product(factors, over) / factors, over.sum(count) != count, 0);
  aclnn::Mul(over.kept(dout), conj(others), dx);
}

Tensor log_sum_exp(const Tensor& x, const Reduced& over) {
  if (over.terms == 0) return full(over.shape, -INFINITY, x.dtype);
  if (over.terms == 1) return x;
  Tensor result = empty(over.shape, x.dtype);
  if (x.dtype != DType::Float64) return aclnn::LogSumExp(x, over.axes, true, result);
  Tensor peak = finite(aclnn::Amax(x, over.axes, true, result));
  return aclnn::Log(over.sum(aclnn::Exp(x - peak))) + peak;
}

void logsumexp(const Tensor& x, const Ints& dims, bool, bool all, Output out) {
  out.assign(log_sum_exp(x, Reduced(x, dims, all)));
}

void logsumexp_grad(const Tensor& x, const Tensor& out, const Tensor& dout, const Ints& dims, bool,
                    bool all, Output dx) {
  Reduced over(x, dims, all);
  Tensor wide = widen(x), total = is_half(x.dtype) ? log_sum_exp(wide, over) : over.kept(out);
  aclnn::Mul(aclnn::Exp(wide - total), over.kept(dout), dx);
}

constexpr DTypes kInexact = kAllFloats | kComplexes;

}  // namespace

NPU_KERNEL(sum, sum, kAllTypes);
NPU_KERNEL(sum_raw, sum_raw, kAllTypes);
NPU_KERNEL(sum_grad, sum_grad, kInexact);
NPU_KERNEL(nansum, nansum, kAllTypes);
NPU_KERNEL(nansum_grad, nansum_grad, kInexact);
NPU_KERNEL(reduce_as, reduce_as, kAllTypes);
NPU_KERNEL(reduce_as_grad, reduce_as_grad, kInexact);
NPU_KERNEL(mean, over_dims<mean_raw>, kAllTypes);
NPU_KERNEL(mean_raw, mean_raw, kAllTypes);
NPU_KERNEL(mean_grad, mean_grad, kInexact);
NPU_KERNEL(mean_all, mean_all, kInexact);
NPU_KERNEL(mean_all_grad, mean_all_grad, kInexact);
NPU_KERNEL(all, over_dims<truth<true>>, kAllTypes);
NPU_KERNEL(all_raw, truth<true>, kAllTypes);
NPU_KERNEL(any, over_dims<truth<false>>, kAllTypes);
NPU_KERNEL(any_raw, truth<false>, kAllTypes);
NPU_KERNEL(max, over_dims<extreme<true>>, kReals);
NPU_KERNEL(min, over_dims<extreme<false>>, kReals);
NPU_KERNEL(amax, over_dims<extreme<true>>, kReals);
NPU_KERNEL(amin, over_dims<extreme<false>>, kReals);
NPU_KERNEL(max_raw, extreme<true>, kReals);
NPU_KERNEL(min_raw, extreme<false>, kReals);
NPU_KERNEL(amax_raw, extreme<true>, kReals);
NPU_KERNEL(amin_raw, extreme<false>, kReals);
NPU_KERNEL(max_grad, extreme_grad, kAllFloats);
NPU_KERNEL(min_grad, extreme_grad, kAllFloats);
NPU_KERNEL(amax_grad, extreme_grad, kAllFloats);
NPU_KERNEL(amin_grad, extreme_grad, kAllFloats);
NPU_KERNEL(argmax, arg_extreme<true>, kReals);
NPU_KERNEL(argmin, arg_extreme<false>, kReals);
NPU_KERNEL(prod, prod, kAllTypes);
NPU_KERNEL(prod_infer, over_dims<prod>, kAllTypes);
NPU_KERNEL(prod_grad, prod_grad, kInexact);
NPU_KERNEL(logsumexp, logsumexp, kAllFloats);
NPU_KERNEL(logsumexp_grad, logsumexp_grad, kAllFloats);

}  // namespace npu
