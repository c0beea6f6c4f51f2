// Layer and RMS normalisation over trailing axes, and their fused forms.
#include "kernels/common/normalization.h"
#include "kernels/common/rows.h"

namespace npu {
namespace {

// Returns the mean and the inverse standard deviation.
std::pair<Tensor, Tensor> normalize(const Rows& rows, const Tensor& x, const Tensor& scale,
                                    const Tensor& bias, double epsilon, const Tensor& y) {
  Tensor mean = rows.new_statistic(), rstd = rows.new_statistic();
  aclnn::LayerNorm(rows.matrix(x), {rows.length}, rows.weight(scale, bias),
                   rows.weight(bias, scale), epsilon, rows.matrix(y), mean, rstd);
  return {mean, rstd};
}

void layer_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, double epsilon,
                int64_t first_axis, Output y, Output mean_out, Output variance_out) {
  auto [mean, rstd] = normalize(Rows(x, first_axis), x, scale, bias, epsilon, y.alloc());
  mean_out.retype(DType::Float32).assign(mean);
  if (variance_out) variance_out.retype(DType::Float32).assign(variance_from(rstd, epsilon));
}

void layer_norm_grad(const Tensor& x, const Tensor& scale, const Tensor& bias, const Tensor& mean,
                     const Tensor& variance, const Tensor& dy, double epsilon, int64_t first_axis,
                     Output dx, Output dscale, Output dbias) {
  const NormGradients gradients{dx, dscale, dbias};
  if (gradients.finish_if_empty(x)) return;
  const Rows rows(x, first_axis);
  aclnn::LayerNormBackward(
      rows.matrix(cast(dy, x.dtype)), rows.matrix(x), {rows.length}, rows.column(mean),
      rows.column(rstd_from(variance, epsilon)), rows.weight(scale, bias), rows.weight(bias, scale),
      gradients.mask(), rows.matrix(dx.alloc()), rows.row(dscale.alloc()), rows.row(dbias.alloc()));
}

void rms_norm(const Tensor& x, const Tensor& scale, const Ints& shape, double epsilon, Output y,
              Output rstd) {
  y.assign(rms_normalized(trailing(x, shape), x, scale, epsilon, rstd));
}

void rms_norm_grad(const Tensor& x, const Tensor& scale, const Tensor& rstd, const Tensor& dy,
                   const Ints& shape, double, Output dx, Output dscale) {
  rms_gradient(trailing(x, shape), x, scale, rstd, dy, dx, dscale);
}

void last_axis_rms_norm(const Tensor& x, const Tensor& scale, double epsilon, Output y,
                        Output rstd) {
  y.assign(rms_normalized(Rows(x, -1), x, scale, epsilon, rstd));
}

void last_axis_rms_norm_grad(const Tensor& x, const Tensor& scale, const Tensor& rstd,
                             const Tensor& dy, double, Output dx, Output dscale) {
  rms_gradient(Rows(x, -1), x, scale, rstd, dy, dx, dscale);
}

// x + bias + alpha * residual, which the fused kernels normalise.
Tensor with_residual(const Rows& rows, const Tensor& x, const Tensor& bias, const Tensor& residual,
                     double alpha = 1) {
  Tensor total = rows.matrix(bias ? widen(x) : x);
  if (residual) total = aclnn::Add(total, rows.matrix(residual), alpha);
  return cast(bias ? total + rows.row(bias) : total, x.dtype).reshape(x.shape);
}

struct Quantization {
  void store(const Tensor& y, Output out) const {
    if (scale <= 0) return out.assign(y);
    if (out.dtype() != DType::Int8) fall_back("aclnn has no ", out.dtype());
    Tensor steps = aclnn::Clamp(widen(y) * (high * scale), low, high);
    // Type 0 rounds ties to even, and type 1 away from zero; the conversion truncates.
    out.assign(round_type == 0 ? aclnn::Round(steps) : aclnn::Add(steps, aclnn::Sign(steps), 0.5));
  }

  double scale;
  int64_t round_type;
  double high, low;
};

void fused_rms_norm_quant(const Tensor& x, const Tensor& bias, const Tensor& residual,
                          const Tensor& scale, const Tensor& shift, double epsilon,
                          int64_t first_axis, double quant_scale, int64_t round_type, double high,
                          double low, Output out, Output residual_out, Output rstd) {
  const Rows rows(x, first_axis);
  Tensor total = with_residual(rows, x, bias, residual);
  Tensor y = rows.matrix(rms_normalized(rows, total, scale, epsilon, rstd));
  if (shift) aclnn::Add(y, rows.row(shift), 1, y);
  Quantization{quant_scale, round_type, high, low}.store(y, out);
  if (residual) residual_out.assign(total);
}

void fused_rms_norm_quant_grad(const Tensor& x, const Tensor& bias, const Tensor& residual,
                               const Tensor& scale, const Tensor& shift, const Tensor& rstd,
                               const Tensor& dy, double, int64_t first_axis, double quant_scale,
                               Output dx, Output dscale, Output dshift) {
  require(quant_scale <= 0, "a quantized result has no gradient");
  const Rows rows(x, first_axis);
  if (shift && dshift) dshift.assign(sum_over(rows.matrix(dy), {0}));
  rms_gradient(rows, with_residual(rows, x, bias, residual), scale, rstd, dy, dx, dscale);
}

// With neither a scale nor a shift, this only adds.
void fused_bias_residual_layernorm(const Tensor& x, const Tensor& bias, const Tensor& residual,
                                   const Tensor& scale, const Tensor& shift, double epsilon,
                                   double alpha, int64_t first_axis, double quant_scale,
                                   int64_t round_type, double high, double low, Output out,
                                   Output residual_out, Output mean_out, Output rstd_out) {
  const Rows rows(x, first_axis);
  Tensor total = with_residual(rows, x, bias, residual, alpha);
  if (scale || shift) {
    Tensor y = empty_like(x);
    auto [mean, rstd] = normalize(rows, total, scale, shift, epsilon, y);
    Quantization{quant_scale, round_type, high, low}.store(y, out);
    mean_out.assign(mean);
    rstd_out.assign(rstd);
  } else {
    out.assign(total);
    mean_out.alloc(), rstd_out.alloc();
  }
  if (residual) residual_out.assign(total);
}

}  // namespace

NPU_KERNEL(layer_norm, layer_norm, kFloats);
NPU_KERNEL(layer_norm_grad, layer_norm_grad, kFloats);
NPU_KERNEL(rms_norm, rms_norm, kFloats);
NPU_KERNEL(rms_norm_grad, rms_norm_grad, kFloats);
NPU_KERNEL(fast_rms_norm, last_axis_rms_norm, kFloats);
NPU_KERNEL(fast_rms_norm_grad, last_axis_rms_norm_grad, kFloats);
NPU_KERNEL(fused_rms_norm_ext, last_axis_rms_norm, kFloats);
NPU_KERNEL(fused_rms_norm_ext_grad, last_axis_rms_norm_grad, kFloats);
NPU_KERNEL(fused_rms_norm_quant, fused_rms_norm_quant, kFloats);
NPU_KERNEL(fused_rms_norm_quant_grad, fused_rms_norm_quant_grad, kFloats);
NPU_KERNEL(fused_bias_residual_layernorm, fused_bias_residual_layernorm, kFloats);

}  // namespace npu
