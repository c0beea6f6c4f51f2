// The exponential and the functions built on it, for loops that must stay fast on any input.
#pragma once

#include <algorithm>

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

// exp(x) as fraction * 2^power.
struct Exponential {
  explicit Exponential(float x) {
    constexpr float kShift = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
    float shifted = x * 1.44269504f + kShift, n = shifted - kShift;
    float r = x - n * 0.693359375f + n * 2.12194440e-4f;
#pragma GCC unroll 8
    for (float term : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) {
      fraction = fraction * r + term;
    }
    power = bit_cast<int32_t>(shifted) - bit_cast<int32_t>(kShift);
  }

  float fraction = 1.f / 5040;
  int32_t power;
};

inline float two_to(int32_t power) { return bit_cast<float>(uint32_t(power + 127) << 23); }

}  // namespace detail

// Within 2 ulp. libmvec leaves its vector path wherever the result underflows or overflows, which
// is every masked position of a softmax.
inline float exponential(float x) {
  bool vanishes = x < -104.f;
  auto [fraction, power] = detail::Exponential(vanishes ? 0.f : x > 89.f ? 89.f : x);
  // Two factors, since 2^power need not be a normal number itself.
  return vanishes ? 0.f
                  : fraction * detail::two_to(power >> 1) * detail::two_to(power - (power >> 1));
}

// For a denominator, which needs no care where exp is tiny, and may overflow slightly early.
inline float one_plus_exponential(float x) {
  auto [fraction, power] = detail::Exponential(blend(x < -80.f, -80.f, blend(x > 89.f, 89.f, x)));
  return 1 + fraction * detail::two_to(power);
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
  float e = exponential(-std::abs(x)), s = e / (2 + e), series = 1.f / 13;
#pragma GCC unroll 8
  for (float odd : {11.f, 9.f, 7.f, 5.f, 3.f, 1.f}) series = series * (s * s) + 1 / odd;
  return (x > 0 ? x : 0) + 2 * s * series;
}

}  // namespace emu
