// Layer and RMS normalisation over trailing axes, and their fused forms.
#include "kernels/common/normalization.h"

namespace npu {
namespace {

// A tensor as the matrix whose rows are normalised.
struct Rows {
  Rows(const Tensor& x, int64_t first_axis) : dtype(x.dtype) {
    first_axis = wrap_axis(first_axis, x.rank());
    count = x.shape.slice(0, first_axis).product();
    length = x.shape.slice(first_axis).product();
  }

  Tensor matrix(const Tensor& x) const { return x ? x.reshape({count, length}) : x; }
  Tensor column(const Tensor& x) const { return x.reshape({count, 1}); }
  Tensor row(const Tensor& x) const { return x ? x.reshape({length}) : x; }
  Tensor new_statistic() const { return empty({count, 1}, DType::Float32); }
  // aclnn takes weights in the input's dtype or in float32, and both in the same one.
  Tensor weight(const Tensor& x, const Tensor& other = {}) const {
    if (!x) return x;
    require(x.numel() == length, "a weight has shape ", x.shape, " for rows of ", length);
    return row(x.dtype == dtype && (!other || other.dtype == dtype) ? x : cast(x, DType::Float32));
  }

  DType dtype;
  int64_t count, length;
};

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

Tensor rms_weight(const Rows& rows, const Tensor& scale) {
  return scale ? rows.weight(scale) : full({rows.length}, 1, rows.dtype);
}

Tensor rms_normalized(const Rows& rows, const Tensor& x, const Tensor& scale, double epsilon,
                      Output rstd_out) {
  Tensor y = empty_like(x), rstd = rows.new_statistic();
  if (x.numel() == 0) {
    fill(rstd, 0);
  } else {
    aclnn::RmsNorm(rows.matrix(x), rms_weight(rows, scale), epsilon, rows.matrix(y), rstd);
  }
  if (rstd_out && rstd_out.shape().product() != rows.count) rstd_out.resize({rows.count});
  rstd_out.retype(DType::Float32).assign(rstd);
  return y;
}

void rms_gradient(const Rows& rows, const Tensor& x, const Tensor& scale, const Tensor& rstd,
                  const Tensor& dy, Output dx_out, Output dscale_out) {
  if (NormGradients{dx_out, dscale_out, {}}.finish_if_empty(x)) return;
  Tensor dx = empty_like(x), dscale = empty({rows.length}, DType::Float32);
  aclnn::RmsNormGrad(rows.matrix(cast(dy, x.dtype)), rows.matrix(x), rows.column(rstd),
                     rms_weight(rows, scale), rows.matrix(dx), dscale);
  dx_out.assign(dx);
  if (scale) dscale_out.assign(dscale);
}

Rows trailing(const Tensor& x, const Ints& shape) {
  require(!shape.empty() && shape.size() <= x.rank() && x.shape.slice(-shape.size()) == shape,
          "the input's shape ", x.shape, " does not end in ", shape);
  return Rows(x, -shape.size());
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
