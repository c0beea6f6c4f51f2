// The quantisation ops of exported models. As in Paddle's kernels, zero points are not applied.
#include "kernels/common/quantization.h"

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

void quantize_infer(const Tensor& x, const Tensor& scale, const Tensor&, int64_t axis, int64_t,
                    int64_t, int64_t qmax, int64_t round_type, bool only_observer, Output out) {
  out.assign(only_observer ? x : quantize(x, scale, axis, qmax, round_type));
}

void quantize_train(const Tensor& x, const Tensor&, const Tensor& zero_point, const Tensor& accum,
                    const Tensor& state, int64_t axis, int64_t bits, int64_t qmin, int64_t qmax,
                    int64_t round_type, bool only_observer, Output out, Output out_state,
                    Output out_accum, Output out_scale) {
  auto apply = [&](const Tensor& scale) {
    quantize_infer(x, scale, zero_point, axis, bits, qmin, qmax, round_type, only_observer, out);
  };
  if (axis < 0) {
    MovingScale moving(x, accum, state, 0.9);
    apply(moving.scale);
    moving.store(out_scale, out_state, out_accum);
  } else {
    Tensor scale = abs_max(x, axis);
    apply(scale);
    out_scale.resize(scale.shape).assign(scale);
  }
}

void quantize_linear(const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                     const Tensor& accum, const Tensor& state, int64_t axis, int64_t bits,
                     int64_t qmin, int64_t qmax, int64_t round_type, bool is_test,
                     bool only_observer, Output out, Output out_state, Output out_accum,
                     Output out_scale) {
  if (is_test) {
    quantize_infer(x, scale, zero_point, axis, bits, qmin, qmax, round_type, only_observer, out);
  } else {
    quantize_train(x, scale, zero_point, accum, state, axis, bits, qmin, qmax, round_type,
                   only_observer, out, out_state, out_accum, out_scale);
  }
}

// The result has the scale's dtype.
void dequantize_infer(const Tensor& x, const Tensor& scale, const Tensor&, int64_t axis, int64_t,
                      int64_t, int64_t qmax, int64_t, bool only_observer, Output out) {
  require(bool(scale), "the scale is missing");
  if (only_observer) return out.retype(x.dtype).assign(x);
  out.retype(scale.dtype).assign(dequantize(x, scale, axis, qmax));
}

void dequantize_abs_max(const Tensor& x, const Tensor& scale, double limit, Output out) {
  out.retype(is_integral(x.dtype) ? DType::Float32 : x.dtype)
      .assign(dequantize(x, scale, kPerTensor, limit));
}

// A code's low seven bits choose a magnitude, and its top bit is the sign.
void dequantize_log(const Tensor& x, const Tensor& magnitudes, Output out) {
  Tensor codes = cast(x.reshape({x.numel()}), DType::Int32);
  Tensor values = aclnn::IndexSelect(magnitudes.reshape({magnitudes.numel()}), 0,
                                     aclnn::RemainderTensorScalar(codes, 128),
                                     empty(codes.shape, DType::Float32));
  out.retype(DType::Float32).assign(aclnn::SWhere(codes < 0, -values, values));
}

// The order in which CUTLASS reads a matrix of levels, with `run` pairs of them in a register.
Tensor in_cutlass_order(const Tensor& levels, int64_t run, int64_t arch) {
  if (arch == 70) return levels.view({-1, run, 2}).transpose(1, 2);
  return levels.view({-1, 8 / run, run, 4, 2, levels.size(1) / run, run})
      .permute({5, 0, 6, 1, 3, 4, 2});
}

void weight_quantize(const Tensor& x, const std::string& algorithm, int64_t arch,
                     int64_t group_size, Output out, Output out_scale) {
  bool packed = algorithm == "weight_only_int4", plain = algorithm == "llm.int8";
  require(x.rank() == 2, "the weight must be a matrix, not of shape ", x.shape);
  int64_t rows = x.size(0), columns = x.size(1), group = group_size > 0 ? group_size : rows;
  if (!packed && !plain && algorithm != "weight_only_int8") fall_back("the algorithm ", algorithm);
  if (x.numel() == 0 || rows % group || rows % 64 || columns % 16) fall_back("partial tiles");

  int limit = packed ? 7 : 127;
  Tensor groups = widen(x).reshape({-1, group, columns});
  Tensor largest =
      aclnn::Amax(aclnn::Abs(groups), {1}, true, empty(groups.shape.with(1, 1), groups.dtype));
  Tensor scale = cast(largest / limit, plain ? DType::Float32 : x.dtype);
  Tensor exact = masked_fill(groups / scale, scale == 0, 0);
  Tensor levels = aclnn::Clamp(round_half_away(exact), -limit, limit).view(x.shape);
  out_scale.retype(scale.dtype).assign(scale);
  if (plain) return out.assign(levels.transpose(0, 1));

  Tensor bytes = in_cutlass_order(levels + (limit + 1), packed ? 4 : 2, arch).reshape({-1});
  if (packed)
    bytes = aclnn::Add(bytes.view({-1, 2}).select(1, 0), bytes.view({-1, 2}).select(1, 1), 16);
  out.assign(cast(bytes, DType::UInt8).reinterpret(DType::Int8));
}

}  // namespace

NPU_KERNEL(quantize_linear, quantize_linear, kFloats);
NPU_KERNEL(quantize_linear_deprecated_infer, quantize_infer, kFloats);
NPU_KERNEL(quantize_linear_deprecated_train, quantize_train, kFloats);
NPU_KERNEL(dequantize_linear_deprecated, dequantize_infer, kReals);
NPU_KERNEL(dequantize_abs_max, dequantize_abs_max, kIntegers);
NPU_KERNEL(fake_dequantize_max_abs, dequantize_abs_max, kAllFloats);
NPU_KERNEL(dequantize_log, dequantize_log, DType::Int8);
NPU_KERNEL(weight_quantize, weight_quantize, kHalves);

}  // namespace npu
