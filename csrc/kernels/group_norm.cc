// Group normalisation, and instance normalisation as its case of one channel in each group.
#include <cfloat>

#include "kernels/common/normalization.h"

namespace npu {
namespace {

// aclnn keeps the statistics in the input's dtype, where a half type would spoil the gradient.
Tensor in_float32(const Tensor& x) { return x ? cast(x, DType::Float32) : x; }

struct Groups {
  Groups(const Tensor& x, int64_t channel_axis, int64_t groups)
      : axis(channel_axis),
        samples(x.shape[0]),
        channels(x.shape[axis]),
        plane(x.movedim(axis, 1).shape.slice(2).product()),
        count(groups) {
    require(count > 0 && channels % count == 0, channels, " channels do not make ", count,
            " groups");
  }

  Tensor arranged(const Tensor& x) const { return x ? x.movedim(axis, 1) : x; }
  Tensor statistic(const Tensor& x) const { return in_float32(x).reshape({samples, count}); }

  // Returns the mean and the inverse standard deviation.
  std::pair<Tensor, Tensor> normalize(const Tensor& x, const Tensor& scale, const Tensor& bias,
                                      double epsilon, Output y) const {
    Tensor result = empty(x.shape, DType::Float32);
    Tensor mean = empty({samples, count}, DType::Float32), rstd = empty_like(mean);
    // aclnn refuses an epsilon of 0.
    aclnn::GroupNorm(arranged(in_float32(x)), in_float32(scale), in_float32(bias), samples,
                     channels, plane, count, std::max<double>(epsilon, FLT_MIN), arranged(result),
                     mean, rstd);
    y.assign(result);
    return {mean, rstd};
  }

  void differentiate(const Tensor& x, const Tensor& scale, const Tensor& mean, const Tensor& rstd,
                     const Tensor& dy, const NormGradients& gradients) const {
    if (channels / count > 8000 || channels > 240000) fall_back("aclnn takes fewer channels");
    auto room = [](const Output& out) {
      return out ? empty(out.shape(), DType::Float32) : Tensor();
    };
    Tensor dx = room(gradients.x), dscale = room(gradients.scale), dbias = room(gradients.bias);
    aclnn::GroupNormBackward(arranged(in_float32(dy)), arranged(in_float32(x)), statistic(mean),
                             statistic(rstd), in_float32(scale), samples, channels, plane, count,
                             gradients.mask(), arranged(dx), dscale, dbias);
    gradients.x.assign(dx);
    gradients.scale.assign(dscale);
    gradients.bias.assign(dbias);
  }

  int64_t axis, samples, channels, plane, count;
};

void group_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, double epsilon,
                int64_t groups, const std::string& layout, Output y, Output mean_out,
                Output variance_out) {
  auto [mean, rstd] =
      Groups(x, channel_axis(x, layout), groups).normalize(x, scale, bias, epsilon, y);
  mean_out.retype(DType::Float32).assign(mean);
  if (variance_out) variance_out.retype(DType::Float32).assign(variance_from(rstd, epsilon));
}

void group_norm_grad(const Tensor& x, const Tensor& scale, const Tensor&, const Tensor&,
                     const Tensor& mean, const Tensor& variance, const Tensor& dy, double epsilon,
                     int64_t groups, const std::string& layout, Output dx, Output dscale,
                     Output dbias) {
  const NormGradients gradients{dx, dscale, dbias};
  if (gradients.finish_if_empty(x)) return;
  Groups(x, channel_axis(x, layout), groups)
      .differentiate(x, scale, mean, rstd_from(variance, epsilon), dy, gradients);
}

// Paddle's saved_variance holds the inverse standard deviation.
void instance_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, double epsilon,
                   Output y, Output saved_mean, Output saved_rstd) {
  if (x.numel() == 0) return fill_zero({y, saved_mean, saved_rstd});
  auto [mean, rstd] = Groups(x, 1, x.size(1)).normalize(x, scale, bias, epsilon, y);
  saved_mean.retype(DType::Float32).assign(mean);
  saved_rstd.retype(DType::Float32).assign(rstd);
}

void instance_norm_grad(const Tensor& x, const Tensor& scale, const Tensor&, const Tensor& mean,
                        const Tensor& rstd, const Tensor& dy, double, Output dx, Output dscale,
                        Output dbias) {
  const NormGradients gradients{dx, dscale, dbias};
  if (gradients.finish_if_empty(x)) return;
  Groups(x, 1, x.size(1)).differentiate(x, scale, mean, rstd, dy, gradients);
}

void instance_norm_double_grad(const Tensor& x, const Tensor& scale, const Tensor& mean,
                               const Tensor& rstd, const Tensor& dy, const Tensor& ddx,
                               const Tensor& ddscale, const Tensor& ddbias, double, Output dx,
                               Output dscale, Output ddy) {
  auto planes = [&](const Tensor& t) {
    return t ? t.reshape({x.shape[0], x.shape[1], x.shape.slice(2).product()}) : t;
  };
  const Ints kept = {x.shape[0], x.shape[1], 1};
  NormDoubleGradient{planes(x), scale,  planes(dy),         planes(ddx),
                     ddscale,   ddbias, mean.reshape(kept), rstd.reshape(kept),
                     1,         {2}}
      .compute(dx, dscale, ddy);
}

}  // namespace

NPU_KERNEL(group_norm, group_norm, kFloats);
NPU_KERNEL(group_norm_grad, group_norm_grad, kFloats);
NPU_KERNEL(instance_norm, instance_norm, kFloats);
NPU_KERNEL(instance_norm_grad, instance_norm_grad, kFloats);
NPU_KERNEL(instance_norm_double_grad, instance_norm_double_grad, kFloats);

}  // namespace npu
