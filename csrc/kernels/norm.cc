// Vector norms, what is scaled by them, and variances.
#include <cmath>

#include "kernels/common/normalization.h"

namespace npu {
namespace {

Tensor power(const Tensor& x, double p) { return p == 1 ? x : aclnn::PowTensorScalar(x, p); }

// The p-norm in the shape that broadcasts against x, in float32 for a half type.
Tensor norm_of(const Tensor& x, double p, const Reduced& over) {
  const DType dtype = is_half(x.dtype) ? DType::Float32 : x.dtype;
  if (x.numel() == 0) return zeros(over.shape, dtype);
  Tensor result = empty(over.shape, dtype);
  // The orders that the A2's kernel has.
  if (dtype == DType::Float32 && (p == 0 || p == 1 || p == 2 || p == 3 || std::isinf(p))) {
    return aclnn::LinalgVectorNorm(x, p, over.axes, true, dtype, result);
  }
  if (p == 0) return over.sum(cast(x != 0, dtype));
  Tensor size = aclnn::Abs(widen(x));
  if (std::isinf(p)) return (p > 0 ? aclnn::Amax : aclnn::Amin)(size, over.axes, true, result);
  return power(over.sum(power(size, p)), 1 / p);
}

// dout times the slope of `norm`, which is taken as 0 where x is 0.
Tensor norm_gradient(const Tensor& x, const Tensor& norm, const Tensor& dout, double p) {
  if (p == 0 || x.numel() == 0) return zeros(x.shape, norm.dtype);
  if (p == 2) return x * masked_fill(dout / norm, norm == 0, 0);
  Tensor slope = aclnn::Sign(widen(x)) * dout;
  if (p == 1) return slope;
  Tensor size = aclnn::Abs(widen(x));
  if (std::isinf(p)) return slope * (size == norm);
  return masked_fill(slope * power(size / norm, p - 1), size == 0, 0);
}

// The forward kernel's result, unless it was rounded to a half type.
Tensor precise_norm(const Tensor& x, const Tensor& out, double p, const Reduced& over) {
  return is_half(out.dtype) ? norm_of(x, p, over) : over.kept(out);
}

void p_norm(const Tensor& x, double p, int64_t axis, double, bool, bool all, Output out) {
  out.assign(norm_of(x, p, Reduced(x, {axis}, all)));
}

void p_norm_grad(const Tensor& x, const Tensor& out, const Tensor& dout, double p, int64_t axis,
                 double, bool, bool all, Output dx) {
  Reduced over(x, {axis}, all);
  dx.assign(norm_gradient(x, precise_norm(x, out, p, over), over.kept(dout), p));
}

void frobenius_norm(const Tensor& x, const Ints& axes, bool, bool all, Output out) {
  out.assign(norm_of(x, 2, Reduced(x, axes, all)));
}

void frobenius_norm_grad(const Tensor& x, const Tensor& out, const Tensor& dout, const Ints& axes,
                         bool, bool all, Output dx) {
  Reduced over(x, axes, all);
  dx.assign(norm_gradient(x, precise_norm(x, out, 2, over), over.kept(dout), 2));
}

void l1_norm(const Tensor& x, Output out) { out.assign(norm_of(x, 1, Reduced(x, {}))); }

void l1_norm_grad(const Tensor& x, const Tensor& dout, Output dx) {
  aclnn::Mul(aclnn::Sign(x), dout.reshape({}), dx);
}

void squared_l2_norm(const Tensor& x, Output out) {
  Tensor norm = norm_of(x, 2, Reduced(x, {})).reshape(out.shape());
  aclnn::Mul(norm, norm, out);
}

void squared_l2_norm_grad(const Tensor& x, const Tensor& dout, Output dx) {
  aclnn::Mul(x, dout.reshape({}) * 2, dx);
}

// Paddle puts an empty tensor at distance 0 from one of any shape.
void dist(const Tensor& x, const Tensor& y, double p, Output out) {
  if (x.numel() == 0 || y.numel() == 0) return void(fill(out.alloc(), 0));
  Tensor difference = widen(x) - y;
  out.assign(norm_of(difference, p, Reduced(difference, {})));
}

void dist_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& dout, double p,
               Output dx, Output dy) {
  if (x.numel() == 0 || y.numel() == 0) return fill_zero({dx, dy});
  Tensor difference = widen(x) - y;
  Reduced over(difference, {});
  Tensor slope =
      norm_gradient(difference, precise_norm(difference, out, p, over), over.kept(dout), p);
  if (dy) dy.assign(-sum_to(slope, y.shape));
  if (dx) dx.assign(sum_to(slope, x.shape));
}

// The factor that brings a norm down to `limit`, or 1 if it is within it.
Tensor shrinkage(const Tensor& norm, double limit) {
  return masked_fill(full({}, limit, norm.dtype) / norm, norm <= limit, 1);
}

void clip_by_norm(const Tensor& x, double limit, Output out) {
  aclnn::Mul(x, shrinkage(norm_of(x, 2, Reduced(x, {})), limit), out);
}

// Clips from step `first_step` on; never if that is negative.
void dgc_clip_by_norm(const Tensor& x, const Tensor& step, double limit, double first_step,
                      Output out) {
  if (first_step <= -1) return out.assign(x);
  Tensor factor = shrinkage(norm_of(x, 2, Reduced(x, {})), limit);
  aclnn::Mul(x, masked_fill(factor, step.reshape({}) < std::trunc(first_step), 1), out);
}

// The slices of x along an axis, as columns, with the reduction that gives each its norm.
struct Slices {
  Slices(const Tensor& x, int64_t dim) : axis(wrap_axis(dim, x.rank())), over(split(x), {0, 2}) {}
  Tensor split(const Tensor& x) const {
    return x.reshape(
        {x.shape.slice(0, axis).product(), x.size(axis), x.shape.slice(axis + 1).product()});
  }

  int64_t axis;
  Reduced over;
};

void renorm(const Tensor& x, double p, int64_t axis, double limit, Output out) {
  Slices slices(x, axis);
  Tensor values = slices.split(x);
  out.assign(values * shrinkage(norm_of(values, p, slices.over), limit));
}

void renorm_grad(const Tensor& x, const Tensor& dout, double p, int64_t axis, double limit,
                 Output dx) {
  Slices slices(x, axis);
  Tensor values = slices.split(x), norm = norm_of(values, p, slices.over);
  Tensor direct = slices.split(dout) * shrinkage(norm, limit);
  Tensor dnorm = masked_fill(slices.over.sum(direct * values) / norm, norm <= limit, 0);
  dx.assign(direct - norm_gradient(values, norm, dnorm, p));
}

Tensor smoothed_length(const Tensor& x, const Reduced& over, double epsilon) {
  return aclnn::Sqrt(over.sum(widen(x) * x) + epsilon);
}

void unit_vectors(const Tensor& x, int64_t axis, double epsilon, bool is_test, Output out,
                  Output norm_out) {
  Tensor length = smoothed_length(x, Reduced(x, {axis}), epsilon);
  aclnn::Div(x, length, out);
  if (!is_test) norm_out.assign(length);
}

void unit_vectors_grad(const Tensor& x, const Tensor&, const Tensor& dout, int64_t axis,
                       double epsilon, bool, Output dx) {
  Reduced over(x, {axis});
  Tensor length = smoothed_length(x, over, epsilon), unit = x / length;
  aclnn::Div(dout - unit * over.sum(dout * unit), length, dx);
}

// A weight as the matrix whose rows run along one axis, and its leading singular pair.
struct PowerIteration {
  PowerIteration(const Tensor& weight, const Tensor& first_u, const Tensor& first_v, int64_t axis,
                 int64_t steps, double epsilon)
      : columns(weight, other_axes(weight, wrap_axis(axis, weight.rank()))),
        matrix(columns.rows(widen(weight))),
        u(widen(first_u).reshape({matrix.shape[0], 1})),
        v(widen(first_v).reshape({1, matrix.shape[1]})) {
    auto unit = [&](const Tensor& x) { return x / (norm_of(x, 2, Reduced(x, {})) + epsilon); };
    for (int64_t step = 0; step < steps; ++step) {
      v = unit(sum_over(matrix * u, {0}, true));
      u = unit(sum_over(matrix * v, {1}, true));
    }
    sigma = sum_over(sum_over(matrix * v, {1}, true) * u, {0, 1});
  }

  Reduced columns;
  Tensor matrix, u, v, sigma;
};

void spectral_norm(const Tensor& weight, const Tensor& u, const Tensor& v, int64_t axis,
                   int64_t steps, double epsilon, Output out) {
  aclnn::Div(weight, PowerIteration(weight, u, v, axis, steps, epsilon).sigma, out);
}

// The singular vectors count as constants.
void spectral_norm_grad(const Tensor& weight, const Tensor& u, const Tensor& v, const Tensor& dout,
                        int64_t axis, int64_t steps, double epsilon, Output dweight) {
  PowerIteration found(weight, u, v, axis, steps, epsilon);
  Tensor direct = found.columns.rows(widen(dout)) / found.sigma;
  Tensor dsigma = sum_over(direct * found.matrix, {0, 1}) / found.sigma;
  dweight.assign(found.columns.from_rows(direct - found.u * dsigma * found.v));
}

Tensor deviations(const Tensor& x, const Reduced& over) {
  Tensor wide = widen(x);
  return wide - over.mean(wide);
}

// The factor that turns a sum of squares into a variance.
double per_degree(const Reduced& over, double correction) {
  return 1 / std::max(over.terms - correction, 0.0);
}

Tensor variance_of(const Tensor& x, const Reduced& over, double correction) {
  Tensor centred = deviations(x, over);
  return over.sum(centred * centred) * per_degree(over, correction);
}

void variance(const Tensor& x, const Ints& axes, bool, Output out) {
  out.assign(variance_of(x, Reduced(x, axes), 0));
}

// Paddle's API has folded `unbiased` into the correction.
void var(const Tensor& x, const Ints& axes, bool, bool, double correction, Output out) {
  out.assign(variance_of(x, Reduced(x, axes), correction));
}

void var_grad(const Tensor& x, const Tensor& dout, const Ints& axes, bool, bool, double correction,
              Output dx) {
  Reduced over(x, axes);
  aclnn::Mul(deviations(x, over), widen(over.kept(dout)) * (2 * per_degree(over, correction)), dx);
}

void standard_deviation(const Tensor& x, const Ints& axes, bool, bool, double correction,
                        Output out) {
  out.assign(aclnn::Sqrt(variance_of(x, Reduced(x, axes), correction)));
}

void standard_deviation_grad(const Tensor& x, const Tensor& out, const Tensor& dout,
                             const Ints& axes, bool keep_dims, bool unbiased, double correction,
                             Output dx) {
  Tensor dvariance = masked_fill(widen(dout) / out * 0.5, out == 0, 0);
  var_grad(x, dvariance, axes, keep_dims, unbiased, correction, dx);
}

}  // namespace

NPU_KERNEL(p_norm, p_norm, kAllFloats);
NPU_KERNEL(p_norm_grad, p_norm_grad, kAllFloats);
NPU_KERNEL(frobenius_norm, frobenius_norm, kAllFloats);
NPU_KERNEL(frobenius_norm_grad, frobenius_norm_grad, kAllFloats);
NPU_KERNEL(l1_norm, l1_norm, kAllFloats);
NPU_KERNEL(l1_norm_grad, l1_norm_grad, kAllFloats);
NPU_KERNEL(squared_l2_norm, squared_l2_norm, kAllFloats);
NPU_KERNEL(squared_l2_norm_grad, squared_l2_norm_grad, kAllFloats);
NPU_KERNEL(dist, dist, kAllFloats);
NPU_KERNEL(dist_grad, dist_grad, kAllFloats);
NPU_KERNEL(clip_by_norm, clip_by_norm, kAllFloats);
NPU_KERNEL(dgc_clip_by_norm, dgc_clip_by_norm, kAllFloats);
NPU_KERNEL(renorm, renorm, kAllFloats);
NPU_KERNEL(renorm_grad, renorm_grad, kAllFloats);
NPU_KERNEL(norm, unit_vectors, kAllFloats);
NPU_KERNEL(norm_grad, unit_vectors_grad, kAllFloats);
NPU_KERNEL(spectral_norm, spectral_norm, kAllFloats);
NPU_KERNEL(spectral_norm_grad, spectral_norm_grad, kAllFloats);
NPU_KERNEL(variance, variance, kAllFloats);
NPU_KERNEL(var, var, kAllFloats);
NPU_KERNEL(var_grad, var_grad, kAllFloats);
NPU_KERNEL(std, standard_deviation, kAllFloats);
NPU_KERNEL(std_grad, standard_deviation_grad, kAllFloats);

}  // namespace npu
