// The exponential and the functions built on it, for loops that must stay fast on any input.
#pragma once

#include "emulator/engine/polynomial.h"
#include "emulator/engine/vector.h"
#include "emulator/opbase/element.h"

namespace emu {

// `condition ? x : y` without a branch, which would stop a loop that calls libm from vectorising.
inline float blend(bool condition, float x, float y) {
  uint32_t mask = -uint32_t(condition);
  return bit_cast<float>((bit_cast<uint32_t>(x) & mask) | (bit_cast<uint32_t>(y) & ~mask));
}

template <class T>
T exponential(T x) {
  return std::exp(x);
}

namespace detail {

// These let NaN through.
inline float at_least(float x, float low) { return blend(x < low, low, x); }
inline float at_most(float x, float high) { return blend(x > high, high, x); }

inline float two_to(int32_t power) { return bit_cast<float>(uint32_t(power + 127) << 23); }

// exp(x) as (1 + excess) * 2^power.
struct Exponential {
  explicit Exponential(float x) {
    constexpr float kShift = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
    float shifted = x * 1.44269504f + kShift, n = shifted - kShift;
    float r = x - n * 0.693359375f + n * 2.12194440e-4f;
    excess = r + r * r * polynomial(r, 1.f / 5040, 1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f);
    power = bit_cast<int32_t>(shifted) - bit_cast<int32_t>(kShift);
  }
  // exp(x) 2^shift + term, where that power of 2 is a normal number.
  float plus(float term, int32_t shift = 0) const {
    float scale = two_to(power + shift);
    return scale * excess + (scale + term);
  }

  float excess;
  int32_t power;
};

}  // namespace detail

// Within 2 ulp. libmvec leaves its vector path wherever the result underflows or overflows, which
// is every masked position of a softmax.
inline float exponential(float x) {
  bool vanishes = x < -104.f;
  auto [excess, power] = detail::Exponential(blend(vanishes, 0, detail::at_most(x, 89)));
  // Two factors, since 2^power need not be a normal number itself.
  float value = (1 + excess) * detail::two_to(power >> 1) * detail::two_to(power - (power >> 1));
  return blend(vanishes, 0, value);
}

// exp(x) for x <= 0, with 0 where that is about to be subnormal.
inline float decay(float x) {
  bool vanishes = x < -87.f;
  auto [excess, power] = detail::Exponential(blend(vanishes, 0, x));
  return blend(vanishes, 0, (1 + excess) * detail::two_to(power));
}

inline double decay(double x) { return std::exp(x); }

// This and the next are within 3 ulp, at twice the speed of libmvec's with AVX2.
inline float exponential_minus_one(float x) {
  detail::Exponential e(detail::at_least(detail::at_most(x, 89), -20));
  return blend(std::abs(x) < 0x1p-30f, x, 2 * e.plus(-0.5f, -1));
}

inline float hyperbolic_tangent(float x) {
  float e = detail::Exponential(2 * detail::at_most(std::abs(x), 10)).plus(-1);
  return std::copysign(e / (e + 2), x);
}

// For a denominator, which needs no care where exp is tiny, and may overflow slightly early.
inline float one_plus_exponential(float x) {
  auto [excess, power] = detail::Exponential(detail::at_least(detail::at_most(x, 89), -80));
  return 1 + (1 + excess) * detail::two_to(power);
}

template <class T>
T one_plus_exponential(T x) {
  return T(1) + std::exp(x);
}

template <class T>
T logistic(T x) {
  return T(1) / one_plus_exponential(-x);
}

// log(1 + exp(x)), which does not overflow.
inline float softplus(float x) {
  // log(1 + e) is 2 atanh(s), whose series is short since s is at most a third.
  float e = decay(-std::abs(x)), s = e / (2 + e);
  float series = polynomial(s * s, 1.f / 13, 1.f / 11, 1.f / 9, 1.f / 7, 1.f / 5, 1.f / 3, 1.f);
  return detail::at_least(x, 0) + 2 * s * series;
}

}  // namespace emu
