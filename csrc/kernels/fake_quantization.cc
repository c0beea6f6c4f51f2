// Quantisation as training simulates it: whole numbers held in floats, with scales that are
// measured.
#include "kernels/common/arithmetic.h"
#include "kernels/common/quantization.h"

namespace npu {
namespace {

int64_t limit_of(int64_t bits) {
  require(1 <= bits && bits <= 32, "cannot quantise to ", bits, " bits");
  return (int64_t(1) << (bits - 1)) - 1;
}

// With kRestore, the levels are scaled back to x's range.
template <bool kRestore>
Tensor simulate(const Tensor& x, const Tensor& scale, int64_t axis, int64_t bits,
                int64_t round_type) {
  Tensor levels = quantize(x, scale, axis, limit_of(bits), round_type);
  return kRestore ? dequantize(levels, scale, axis, limit_of(bits)) : levels;
}

template <bool kRestore>
void by_channel(const Tensor& x, int64_t bits, int64_t round_type, int64_t axis, Output out,
                Output out_scale) {
  Tensor scale = abs_max(x, axis);
  out.assign(simulate<kRestore>(x, scale, axis, bits, round_type));
  out_scale.assign(scale);
}

template <bool kRestore>
void by_tensor(const Tensor& x, int64_t bits, int64_t round_type, Output out, Output out_scale) {
  by_channel<kRestore>(x, bits, round_type, kPerTensor, out, out_scale);
}

// In a test, the scales are what the output variable already holds.
void by_channel_or_stored(const Tensor& x, int64_t bits, int64_t round_type, int64_t axis,
                          bool is_test, Output out, Output out_scale) {
  if (!is_test) return by_channel<false>(x, bits, round_type, axis, out, out_scale);
  out.assign(simulate<false>(x, out_scale.alloc(), axis, bits, round_type));
}

template <bool kRestore>
void by_moving_average(const Tensor& x, const Tensor& in_scale, const Tensor& accum,
                       const Tensor& state, double rate, int64_t bits, bool is_test,
                       int64_t round_type, Output out, Output out_scale, Output out_state,
                       Output out_accum) {
  if (is_test) return out.assign(simulate<kRestore>(x, in_scale, kPerTensor, bits, round_type));
  MovingScale moving(x, accum, state, rate);
  out.assign(simulate<kRestore>(x, moving.scale, kPerTensor, bits, round_type));
  moving.store(out_scale, out_state, out_accum);
}

// `out_scales` is a ring of recent maxima. The scale falls only when its own entry is replaced.
void by_window(const Tensor& x, const Tensor& in_scale, const Tensor& iteration, int64_t window,
               int64_t bits, bool is_test, int64_t round_type, Output out, Output out_scale,
               Output out_scales) {
  if (is_test) return out.assign(simulate<false>(x, in_scale, kPerTensor, bits, round_type));
  require(iteration && out_scales && window > 0, "training needs Iter, OutScales and a window");
  Tensor ring = out_scales.alloc(), current = abs_max(x);
  Tensor slots = aclnn::Arange(0, window, 1, empty({window}, DType::Int64));
  Tensor replaced = slots == aclnn::RemainderTensorScalar(iteration, window);
  Tensor removed = abs_max(masked_fill(Tensor(ring), ~replaced, 0));
  aclnn::SWhere(replaced, current, ring, ring);
  Tensor recent = abs_max(masked_fill(Tensor(ring), slots >= aclnn::ClampMin(iteration, 1), 0));
  Tensor kept = aclnn::SWhere(aclnn::Abs(removed - in_scale) < 1e-6, recent, in_scale);
  Tensor scale = aclnn::SWhere(in_scale < current, current, kept);
  out.assign(simulate<false>(x, scale, kPerTensor, bits, round_type));
  out_scale.assign(scale);
}

void observe(const Tensor& x, const Tensor& accum, const Tensor& state, double rate, bool is_test,
             Output out, Output out_scale, Output out_state, Output out_accum) {
  out.assign(x);
  if (!is_test) MovingScale(x, accum, state, rate).store(out_scale, out_state, out_accum);
}

void restore_channels(const Tensor& x, const Tensors& scales, const Ints& bits, int64_t axis,
                      int64_t column_axis, Output out) {
  int64_t count = scales.size();
  require((count == 1 || count == 2) && bits.size() >= count, "expected one or two scales");
  Tensor values = dequantize(x, scales[0], count == 1 ? axis : column_axis, limit_of(bits[0]));
  out.assign(count == 1 ? values : dequantize(values, scales[1], kPerTensor, limit_of(bits[1])));
}

}  // namespace

NPU_KERNEL(fake_quantize_abs_max, by_tensor<false>, kFloats);
NPU_KERNEL(fake_quantize_dequantize_abs_max, by_tensor<true>, kFloats);
NPU_KERNEL(fake_channel_wise_quantize_abs_max, by_channel_or_stored, kFloats);
NPU_KERNEL(fake_channel_wise_quantize_dequantize_abs_max, by_channel<true>, kFloats);
NPU_KERNEL(fake_quantize_moving_average_abs_max, by_moving_average<false>, kFloats);
NPU_KERNEL(fake_quantize_dequantize_moving_average_abs_max, by_moving_average<true>, kFloats);
NPU_KERNEL(fake_quantize_range_abs_max, by_window, kFloats);
NPU_KERNEL(moving_average_abs_max_scale, observe, kFloats);
NPU_KERNEL(fake_channel_wise_dequantize_max_abs, restore_channels, kAllFloats);

}  // namespace npu
