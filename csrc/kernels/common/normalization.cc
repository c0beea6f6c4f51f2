#include "kernels/common/normalization.h"

namespace npu {

int64_t channel_axis(const Tensor& x, const std::string& layout) {
  require(x.rank() >= 2, "the input needs a batch and a channel axis, but has shape ", x.shape);
  return !layout.empty() && (layout.back() == 'C' || layout.back() == 'c') ? x.rank() - 1 : 1;
}

Tensor along_axis(const Tensor& values, const Tensor& x, int64_t axis) {
  return values ? values.reshape(Ints::filled(x.rank(), 1).with(axis, x.shape[axis])) : Tensor();
}

Ints other_axes(const Tensor& x, int64_t axis) {
  return Ints::range(0, axis) + Ints::range(axis + 1, x.rank());
}

bool NormGradients::finish_if_empty(const Tensor& input) const {
  if (input.numel() > 0) return false;
  fill_zero({x, scale, bias});
  return true;
}

void NormDoubleGradient::compute(Output dx, Output dscale, Output ddy) const {
  if (NormGradients{dx, dscale, ddy}.finish_if_empty(x)) return;
  Tensor unit = (widen(x) - mean) * rstd, g = widen(dy);
  auto per_channel = [&](const Tensor& values, double absent) {
    return values ? along_axis(widen(values), x, channel_axis) : full({}, absent, unit.dtype);
  };
  Tensor u = ddx ? widen(ddx) : zeros(x.shape, unit.dtype);
  Tensor gain = per_channel(scale, 1) * rstd, ddgain = per_channel(ddscale, 0);
  // The first gradient is gain * pg, where pg is g less its parts along 1 and along `unit`.
  Tensor pg = g, pu = u, through_statistics;
  if (!axes.empty()) {
    Reduced over(x, axes);
    Tensor g_along = over.mean(g * unit), u_along = over.mean(u * unit);
    pg = g - over.mean(g) - unit * g_along;
    pu = u - over.mean(u) - unit * u_along;
    if (dx) through_statistics = unit * over.mean(u * pg) + pu * g_along + pg * u_along;
  }
  if (dx) {
    Tensor total = pg * ddgain;
    dx.assign((through_statistics ? total - through_statistics * gain : total) * rstd);
  }
  if (dscale) dscale.assign(sum_over(pg * u * rstd, other_axes(x, channel_axis)));
  if (ddy) ddy.assign(pu * gain + unit * ddgain + per_channel(ddbias, 0));
}

}  // namespace npu
