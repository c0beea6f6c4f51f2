// The A2 draws uniform and normal numbers in float32, whatever the tensor's dtype, and makes
// integers by truncating them. What needs more bits is put together from several draws.
#include "kernels/common/random.h"

#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// The largest range that a float32 draw covers evenly enough.
constexpr int64_t kDigit = 1 << 16;

// One axis where the strides allow it, so that any rank is accepted.
Tensor real_numbers(const Tensor& x) {
  Tensor flat = x.coalesce();
  return is_complex(x.dtype) ? flat.reinterpret(real_type(x.dtype)) : flat;
}

}  // namespace

RandomState Random::next(int64_t draws) {
  if (fixed_.seed == 0) return next_random_state(draws);
  RandomState state = fixed_;
  fixed_.offset += (draws + 3) / 4 * 4;
  return state;
}

Tensor Random::draw_uniform(const Tensor& to, double low, double high) {
  auto [seed, offset] = next(to.numel());
  return aclnn::InplaceUniform(to, low, high, seed, offset);
}

Tensor Random::draw_below(const Tensor& to, int64_t bound) {
  auto [seed, offset] = next(to.numel());
  return aclnn::InplaceRandom(to, 0, bound, seed, offset);
}

Tensor Random::uniform(const Tensor& to, double low, double high) {
  if (to.numel() == 0) return to;
  if (low > high) std::swap(low, high);
  Tensor values = real_numbers(to);
  if (values.dtype != DType::Float64) return draw_uniform(values, low, high), to;
  Tensor steps = draw_below(empty_like(values), kDigit) + draw_uniform(empty_like(values), 0, 1);
  aclnn::Adds(steps * ((high - low) / kDigit), low, 1, values);
  return to;
}

Tensor Random::normal(const Tensor& to, double mean, double deviation) {
  if (to.numel() == 0) return to;
  Tensor values = real_numbers(to);
  deviation = std::abs(deviation) * (is_complex(to.dtype) ? M_SQRT1_2 : 1);
  auto [seed, offset] = next(values.numel());
  if (values.dtype == DType::Float64 && (mean != 0 || deviation != 1)) {
    Tensor standard = aclnn::InplaceNormal(empty_like(values), 0, 1, seed, offset);
    aclnn::Adds(standard * deviation, mean, 1, values);
  } else {
    aclnn::InplaceNormal(values, mean, deviation, seed, offset);
  }
  return to;
}

Tensor Random::integers(const Tensor& to, int64_t low, int64_t high) {
  require(low < high, "the lower bound ", low, " must be below the upper bound ", high);
  int64_t range;
  if (__builtin_sub_overflow(high, low, &range)) fall_back("the range exceeds int64");
  if (to.numel() == 0) return to;
  Tensor flat = to.coalesce();
  if (low == 0 && range <= kDigit) return draw_below(flat, range), to;
  // Truncation would count zero twice in a range that has negative numbers, so `low` is added.
  auto digit = [&](int64_t bound) { return draw_below(empty(flat.shape, DType::Int64), bound); };
  Tensor values = digit(range <= kDigit ? range : kDigit / 2);
  if (range > kDigit) {
    for (int i = 0; i < 3; ++i) values = aclnn::Add(digit(kDigit), values, kDigit);
    values = aclnn::RemainderTensorScalar(values, range);
  }
  aclnn::Adds(values, low, 1, flat);
  return to;
}

Tensor Random::bernoulli(const Tensor& to, double probability) {
  if (to.numel() == 0) return to;
  auto [seed, offset] = next(to.numel());
  aclnn::InplaceBernoulli(to.coalesce(), probability, seed, offset);
  return to;
}

Tensor Random::exponential(const Tensor& to, double rate) {
  Tensor unit = uniform(empty(to.shape, is_half(to.dtype) ? DType::Float32 : to.dtype), 0, 1);
  return aclnn::Muls(aclnn::Log1p(-unit), -1 / rate, to);
}

Tensor Random::permutation(const Tensor& to) {
  auto [seed, offset] = next(to.numel());
  return aclnn::Randperm(to.numel(), seed, offset, to);
}

}  // namespace npu
