#include "kernels/common/quantization.h"

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// The scales, shaped to broadcast against x.
Tensor scales_for(const Tensor& x, const Tensor& scale, int64_t axis) {
  require(scale && scale.numel() > 0, "the scale is missing");
  if (axis < 0) return widen(scale).reshape({-1}).select(0, 0);
  require(scale.numel() == x.size(axis), "there are ", scale.numel(), " scales for ", x.size(axis),
          " channels");
  return widen(scale).reshape(Ints::filled(x.rank(), 1).with(axis, scale.numel()));
}

}  // namespace

Tensor abs_max(const Tensor& x, int64_t axis) {
  int64_t channels = axis < 0 ? 1 : x.size(axis);
  if (x.numel() == 0) return zeros({channels}, x.dtype);
  int64_t outer = axis < 0 ? 1 : x.shape.slice(0, axis).product();
  return aclnn::Amax(aclnn::Abs(x.reshape({outer, channels, -1})), {0, 2}, false,
                     empty({channels}, x.dtype));
}

Tensor round_half_away(const Tensor& x) {
  Tensor whole = aclnn::Trunc(x);
  return whole + aclnn::Trunc((x - whole) * 2);
}

Tensor quantize(const Tensor& x, const Tensor& scale, int64_t axis, int64_t limit,
                int64_t round_type) {
  if (round_type == 0 && (limit == 448 || limit == 57344)) fall_back("rounding to float8");
  if (x.numel() == 0) return x;
  Tensor bound = scales_for(x, scale, axis);
  Tensor factor = aclnn::Reciprocal(aclnn::Add(bound, bound <= 1e-30, 1e-6)) * limit;
  if (round_type == 0) return aclnn::Clamp(aclnn::Round(x * factor), -limit - 1, limit);
  return round_half_away(aclnn::Minimum(aclnn::Maximum(x, -bound), bound) * factor);
}

Tensor dequantize(const Tensor& x, const Tensor& scale, int64_t axis, double limit) {
  return x.numel() == 0 ? x : x * scales_for(x, scale, axis) / limit;
}

MovingScale::MovingScale(const Tensor& x, const Tensor& old_accum, const Tensor& old_state,
                         double rate) {
  require(old_accum && old_state, "training needs InAccum and InState");
  accum = aclnn::Add(abs_max(x), widen(old_accum), rate);
  state = widen(old_state) * rate + 1;
  scale = accum / state;
}

void MovingScale::store(const Output& out_scale, const Output& out_state,
                        const Output& out_accum) const {
  out_scale.assign(scale);
  out_state.assign(state);
  out_accum.assign(accum);
}

}  // namespace npu
