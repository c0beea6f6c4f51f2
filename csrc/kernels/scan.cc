// Running sums, products and extremes along an axis.
#include <cfloat>
#include <cmath>

#include "kernels/common/reduction.h"

namespace npu {
namespace {

Tensor scanned(const Tensor& x, bool flatten) {
  return flatten ? x.reshape({x.numel()}) : with_an_axis(x);
}

void cumsum(const Tensor& x, const Scalar& axis, bool flatten, bool exclusive, bool reverse,
            Output out) {
  Tensor values = scanned(cast(x, out.dtype()), flatten);
  out.assign(running_sum(values, wrap_axis(axis.integer(), values.rank()), exclusive, reverse));
}

void cumsum_grad(const Tensor&, const Tensor& dout, const Scalar& axis, bool flatten,
                 bool exclusive, bool reverse, Output dx) {
  cumsum(dout, axis, flatten, exclusive, !reverse, dx);
}

// Turns any scan into an inclusive one that runs forwards.
struct Scan {
  Scan(const Tensor& x, int64_t dim, bool flatten, bool exclusive, bool reverse)
      : shape(scanned(x, flatten).shape),
        axis(wrap_axis(dim, shape.size())),
        length(shape[axis]),
        exclusive(exclusive),
        reverse(reverse) {}

  // Its own inverse.
  Tensor forwards(const Tensor& x) const {
    Tensor values = widen(x).reshape(shape);
    return reverse ? flip(values, {axis}) : values;
  }
  // The terms of the inclusive scan. An exclusive one starts from the identity and drops the last.
  Tensor terms(const Tensor& x, double identity) const { return shifted(forwards(x), 1, identity); }
  // x's gradient, from that of the terms.
  Tensor input_gradient(const Tensor& dterms) const { return forwards(shifted(dterms, 0, 0)); }

  Tensor shifted(const Tensor& x, int64_t to, double filler) const {
    if (!exclusive || x.numel() == 0) return x;
    Tensor result = full(shape, Scalar(filler).as(x.dtype), x.dtype);
    copy(result.narrow(axis, to, length - 1), x.narrow(axis, 1 - to, length - 1));
    return result;
  }

  Ints shape;
  int64_t axis, length;
  bool exclusive, reverse;
};

Tensor running_product(const Tensor& x, int64_t axis) {
  return aclnn::Cumprod(x, axis, x.dtype, empty_like(x));
}

void cumprod(const Tensor& x, int64_t axis, bool exclusive, bool reverse, Output out) {
  Scan scan(x, axis, false, exclusive, reverse);
  out.assign(scan.forwards(running_product(scan.terms(x, 1), scan.axis)));
}

// Dividing by a term leaves the product of the others, except at zeros. The first zero is
// replaced by 1 to get its slope, and nothing after it has one.
void cumprod_grad(const Tensor& x, const Tensor&, const Tensor& dout, int64_t axis, bool exclusive,
                  bool reverse, Output dx) {
  Scan scan(x, axis, false, exclusive, reverse);
  Tensor terms = scan.terms(x, 1), zero = terms == 0;
  Tensor zeros_so_far = running_sum(cast(zero, DType::Int32), scan.axis);
  Tensor before = zeros_so_far == 0, first = zero & (zeros_so_far == 1);
  Tensor factors = masked_fill(terms, first, 1);
  Tensor weighted = scan.forwards(dout) * running_product(factors, scan.axis);
  auto from_here = [&](const Tensor& values) {
    return running_sum(values, scan.axis, false, true);
  };
  Tensor at_zero = masked_fill(from_here(weighted), ~first, 0);
  Tensor elsewhere = from_here(masked_fill(weighted, ~before, 0)) / factors;
  dx.assign(scan.input_gradient(aclnn::SWhere(before, elsewhere, at_zero)));
}

// result[i] = the sum over j <= i of terms[j] * exp(level[j] - level[i]), written over `terms`.
// The level never falls, so nothing overflows. Each round doubles the span that is summed.
Tensor decayed_sum(const Tensor& terms, const Tensor& level, int64_t axis) {
  for (int64_t span = 1, length = terms.size(axis); span < length; span *= 2) {
    auto earlier = [&](const Tensor& x) { return x.narrow(axis, 0, length - span); };
    auto later = [&](const Tensor& x) { return x.narrow(axis, span, length - span); };
    Tensor carried = earlier(terms) * aclnn::Exp(earlier(level) - later(level));
    aclnn::Add(later(terms), carried, 1, later(terms));
  }
  return terms;
}

Tensor running_log_sum_exp(const Tensor& x, int64_t axis) {
  Tensor peak = finite(running_max(x, axis));
  return aclnn::Log(decayed_sum(aclnn::Exp(x - peak), peak, axis)) + peak;
}

// Paddle's sum of no terms is the lowest finite number.
Tensor exponents(const Scan& scan, const Tensor& x) {
  return scan.terms(x, x.dtype == DType::Float64 ? -DBL_MAX : -FLT_MAX);
}

void logcumsumexp(const Tensor& x, int64_t axis, bool flatten, bool exclusive, bool reverse,
                  Output out) {
  Scan scan(x, axis, flatten, exclusive, reverse);
  out.assign(scan.forwards(running_log_sum_exp(exponents(scan, x), scan.axis)));
}

void logcumsumexp_grad(const Tensor& x, const Tensor& out, const Tensor& dout, int64_t axis,
                       bool flatten, bool exclusive, bool reverse, Output dx) {
  Scan scan(x, axis, flatten, exclusive, reverse);
  Tensor terms = exponents(scan, x);
  Tensor y = finite(is_half(x.dtype) ? running_log_sum_exp(terms, scan.axis) : scan.forwards(out));
  auto backwards = [&](const Tensor& values) { return flip(values, {scan.axis}); };
  Tensor later = decayed_sum(backwards(scan.forwards(dout)), -backwards(y), scan.axis);
  dx.assign(scan.input_gradient(backwards(later) * aclnn::Exp(terms - y)));
}

template <bool kLargest>
void running_extreme(const Tensor& x, int64_t axis, DType, Output out, Output indices) {
  (kLargest ? aclnn::Cummax : aclnn::Cummin)(with_an_axis(x), wrap_axis(axis, x.rank()),
                                             with_an_axis(out.alloc()),
                                             with_an_axis(indices.alloc()));
}

void running_extreme_grad(const Tensor& x, const Tensor& indices, const Tensor& dout, int64_t axis,
                          DType, Output dx) {
  dx.assign(scattered(with_an_axis(x).shape, wrap_axis(axis, x.rank()), with_an_axis(indices),
                      with_an_axis(widen(dout))));
}

}  // namespace

NPU_KERNEL(cumsum, cumsum, kAllTypes);
NPU_KERNEL(cumsum_grad, cumsum_grad, kAllFloats | kComplexes);
NPU_KERNEL(cumprod, cumprod, kReals);
NPU_KERNEL(cumprod_grad, cumprod_grad, kAllFloats);
NPU_KERNEL(logcumsumexp, logcumsumexp, kAllFloats);
NPU_KERNEL(logcumsumexp_grad, logcumsumexp_grad, kAllFloats);
NPU_KERNEL(cummax, running_extreme<true>, kReals);
NPU_KERNEL(cummin, running_extreme<false>, kReals);
NPU_KERNEL(cummax_grad, running_extreme_grad, kAllFloats);
NPU_KERNEL(cummin_grad, running_extreme_grad, kAllFloats);

}  // namespace npu
