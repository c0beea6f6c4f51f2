// Batch normalisation, and the other kernels that scale each channel.
//
// Paddle's saved_variance holds the inverse root of the variance, but CANN gives and takes the
// variance. Converting costs four launches a layer, so it is done only where Paddle's code needs
// it.
#include "kernels/common/normalization.h"
#include "launch/black_list.h"
#include "runtime/composite.h"

namespace npu {
namespace {

// Whether anything but this file's kernels may write or read saved_variance.
bool saves_inverse_root() {
  static const bool on_host = is_black_listed("batch_norm") || is_black_listed("batch_norm_grad") ||
                              is_black_listed("batch_norm_double_grad");
  return on_host || gradients_are_composite();
}

Tensor variance_in(const Tensor& saved, double epsilon) {
  return saved && saves_inverse_root() ? variance_from(saved, epsilon) : saved;
}

// aclnn wants the channels on axis 1. Where they are last, a matrix spares it two transposes.
Tensor channels_second(const Tensor& x, int64_t axis) {
  return !x || axis == 1 ? x : x.reshape({x.shape.slice(0, -1).product(), x.shape.back()});
}

void batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& scale,
                const Tensor& bias, bool is_test, double momentum, double epsilon,
                const std::string& layout, bool use_global_stats, bool trainable_statistics,
                Output y, Output mean_out, Output variance_out, Output saved_mean,
                Output saved_variance, Output reserve_space) {
  const int64_t axis = channel_axis(x, layout), channels = x.shape[axis];
  const bool training = !use_global_stats && (!is_test || trainable_statistics);
  auto statistic = [&](const Output& saved) {
    if (!saved) return empty({channels}, DType::Float32);
    return saved.resize({channels}).retype(DType::Float32).alloc();
  };
  Tensor batch_mean = statistic(saved_mean), batch_variance = statistic(saved_variance);
  reserve_space.resize({0}).alloc();
  y.retype(x.dtype);  // The old IR infers no dtypes.
  mean_out.assign(mean);
  // Paddle passes a batch of one value for each channel through unchanged.
  const bool degenerate = x.numel() == 0 || (training && x.numel() == channels);
  if (degenerate) {
    y.assign(x);
    fill(batch_mean, 0), fill(batch_variance, 0);
  } else {
    // CANN would move the running variance towards the unbiased estimate, unlike Paddle.
    aclnn::BatchNorm(channels_second(x, axis), scale, bias, training ? mean_out.alloc() : mean,
                     training ? Tensor() : variance, training, 1 - momentum, epsilon,
                     channels_second(y.alloc(), axis), batch_mean, batch_variance);
  }
  if (degenerate || !training) return variance_out.assign(variance);
  aclnn::Lerps(widen(variance), batch_variance, 1 - momentum, variance_out);
  if (saves_inverse_root()) saved_variance.assign(rstd_from(batch_variance, epsilon));
}

void batch_norm_infer(const Tensor& x, const Tensor& mean, const Tensor& variance,
                      const Tensor& scale, const Tensor& bias, double momentum, double epsilon,
                      const std::string& layout, Output y, Output mean_out, Output variance_out) {
  batch_norm(x, mean, variance, scale, bias, true, momentum, epsilon, layout, false, false, y,
             mean_out, variance_out, {}, {}, {});
}

void batch_norm_grad(const Tensor& x, const Tensor& scale, const Tensor&, const Tensor& mean,
                     const Tensor& variance, const Tensor& saved_mean, const Tensor& saved_variance,
                     const Tensor&, const Tensor& dy, double, double epsilon,
                     const std::string& layout, bool is_test, bool use_global_stats,
                     bool trainable_statistics, Output dx, Output dscale, Output dbias) {
  const NormGradients gradients{dx, dscale, dbias};
  if (gradients.finish_if_empty(x)) return;
  const int64_t axis = channel_axis(x, layout);
  const bool training = !use_global_stats && (!is_test || trainable_statistics);
  require(training || (mean && variance), "the running statistics are missing");
  if (training && x.numel() == x.shape[axis]) {
    fill_zero({dscale, dbias});
    return dx.assign(dy);
  }
  aclnn::BatchNormBackward(
      channels_second(cast(dy, x.dtype), axis), channels_second(x, axis), scale, mean, variance,
      saved_mean, training ? variance_in(saved_variance, epsilon) : saved_variance, training,
      epsilon, gradients.mask(), channels_second(dx.alloc(), axis), dscale, dbias);
}

void batch_norm_double_grad(const Tensor& x, const Tensor& scale, const Tensor& mean,
                            const Tensor& variance, const Tensor& saved_mean,
                            const Tensor& saved_variance, const Tensor& dy, const Tensor& ddx,
                            const Tensor& ddscale, const Tensor& ddbias, double, double epsilon,
                            const std::string& layout, bool is_test, bool use_global_stats,
                            bool trainable_statistics, Output dx, Output dscale, Output ddy) {
  const int64_t axis = channel_axis(x, layout);
  const bool training = !use_global_stats && (!is_test || trainable_statistics);
  Tensor centre = along_axis(widen(training ? saved_mean : mean), x, axis);
  Tensor rstd = along_axis(
      rstd_from(training ? variance_in(saved_variance, epsilon) : variance, epsilon), x, axis);
  NormDoubleGradient{x,      scale,  dy,   ddx,  ddscale,
                     ddbias, centre, rstd, axis, training ? other_axes(x, axis) : Ints()}
      .compute(dx, dscale, ddy);
}

void affine_channel(const Tensor& x, const Tensor& scale, const Tensor& bias,
                    const std::string& layout, Output out) {
  const int64_t axis = channel_axis(x, layout);
  aclnn::Add(widen(x) * along_axis(scale, x, axis), along_axis(bias, x, axis), 1, out);
}

void affine_channel_grad(const Tensor& x, const Tensor& scale, const Tensor&, const Tensor& dout,
                         const std::string& layout, Output dx, Output dscale, Output dbias) {
  const int64_t axis = channel_axis(dout, layout);
  if (dscale) dscale.assign(sum_over(widen(dout) * x, other_axes(dout, axis)));
  if (dbias) dbias.assign(sum_over(dout, other_axes(dout, axis)));
  if (dx) aclnn::Mul(dout, along_axis(scale, dout, axis), dx);
}

// Each channel's sum over the channels from `before` below it to `after` above it.
Tensor window_sum(const Tensor& x, int64_t axis, int64_t before, int64_t after) {
  Tensor total = clone(x);
  const int64_t channels = x.shape[axis];
  for (int64_t shift = -before; shift <= after; ++shift) {
    const int64_t length = channels - std::abs(shift);
    if (shift == 0 || length <= 0) continue;
    Tensor part = total.narrow(axis, std::max<int64_t>(-shift, 0), length);
    aclnn::Add(part, x.narrow(axis, std::max<int64_t>(shift, 0), length), 1, part);
  }
  return total;
}

void lrn(const Tensor& x, int64_t size, double k, double alpha, double beta,
         const std::string& layout, Output out, Output mid_out) {
  require(size > 0 && k >= 0 && alpha >= 0 && beta >= 0,
          "the size must be positive, and k, alpha and beta must not be negative");
  Tensor wide = widen(x);
  Tensor mid =
      window_sum(wide * wide, channel_axis(x, layout), (size - 1) / 2, size / 2) * alpha + k;
  aclnn::Mul(wide, aclnn::PowTensorScalar(mid, -beta), out);
  mid_out.assign(mid);
}

void lrn_grad(const Tensor& x, const Tensor& out, const Tensor& mid, const Tensor& dout,
              int64_t size, double, double alpha, double beta, const std::string& layout,
              Output dx) {
  Tensor g = widen(dout);
  Tensor spread = window_sum(g * out / mid, channel_axis(x, layout), size / 2, (size - 1) / 2);
  aclnn::Sub(g * aclnn::PowTensorScalar(widen(mid), -beta), spread * x, 2 * alpha * beta, dx);
}

}  // namespace

NPU_KERNEL(batch_norm, batch_norm, kFloats);
NPU_KERNEL(batch_norm_infer, batch_norm_infer, kFloats);
NPU_KERNEL(batch_norm_grad, batch_norm_grad, kFloats);
NPU_KERNEL(batch_norm_double_grad, batch_norm_double_grad, kFloats);
NPU_KERNEL(affine_channel, affine_channel, kAllFloats);
NPU_KERNEL(affine_channel_grad, affine_channel_grad, kAllFloats);
NPU_KERNEL(lrn, lrn, kFloats);
NPU_KERNEL(lrn_grad, lrn_grad, kFloats);

}  // namespace npu
