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

// Within 2 ulp. libmvec leaves its vector path wherever the result underflows or overflows, which
// is every masked position of a softmax.
inline float exponential(float x) {
  constexpr float kShift = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
  bool vanishes = x < -104.f;
  float bounded = vanishes ? 0.f : x > 89.f ? 89.f : x;
  float shifted = bounded * 1.44269504f + kShift, n = shifted - kShift;
  float r = bounded - n * 0.693359375f + n * 2.12194440e-4f;
  float series = 1.f / 5040;
#pragma GCC unroll 8
  for (float term : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) {
    series = series * r + term;
  }
  // 2^n in two factors, since it need not be a normal number itself.
  int32_t power = bit_cast<int32_t>(shifted) - bit_cast<int32_t>(kShift), half = power >> 1;
  auto two_to = [](int32_t k) { return bit_cast<float>(uint32_t(k + 127) << 23); };
  return vanishes ? 0.f : series * two_to(half) * two_to(power - half);
}

template <class T>
T logistic(T x) {
  return T(1) / (T(1) + exponential(-x));
}

}  // namespace emu
