#include "emulator/engine/convert.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "emulator/engine/vector.h"
#include "emulator/opbase/element.h"

namespace emu {
namespace {

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Half> || std::is_same_v<T, BFloat>;

template <class To, class From>
To convert_one(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return convert_one<To>(float(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From(0);
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return convert_one<To>(value.real());
  } else if constexpr (kIsHalf<To>) {
    return To(float(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    // Truncates, then wraps; what no int64 holds becomes the lowest one.
    if constexpr (sizeof(To) < 8 && std::is_same_v<From, float>) {
      // Wrapping first is exact, and needs no int64, which AVX2 cannot convert to.
      float wrapped = value - 0x1p32f * std::nearbyint(value * 0x1p-32f);
      return To(int32_t(std::abs(wrapped) < 0x1p31f ? wrapped
                        : std::isnan(wrapped)       ? 0
                                                    : -0x1p31f));
    }
    return To(std::abs(value) < From(0x1p63) ? int64_t(value) : INT64_MIN);
  } else {
    return To(value);
  }
}

// Bools are read and written as bytes, which vectorise and may hold any value.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

// Converts leading elements where the processor has an instruction for it, and says how many.
template <class To, class From>
int64_t convert_in_hardware(To*, const From*, int64_t) {
  return 0;
}

#ifdef __x86_64__
// Every processor with AVX2 has F16C.
[[gnu::target("avx,f16c")]] void convert_8(float* to, const Half* from) {
  _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}

[[gnu::target("avx,f16c")]] void convert_8(Half* to, const float* from) {
  __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), halves);
}

// The unmasked forms trip GCC's warning about uninitialised values.
[[gnu::target("avx512f")]] void convert_16(float* to, const Half* from) {
  __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  _mm512_storeu_ps(to, _mm512_maskz_cvtph_ps(0xFFFF, halves));
}

[[gnu::target("avx512f")]] void convert_16(Half* to, const float* from) {
  __m256i halves = _mm512_maskz_cvtps_ph(0xFFFF, _mm512_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), halves);
}

template <class To, class From>
[[gnu::target("avx,f16c")]] int64_t convert_by_8(To* to, const From* from, int64_t count) {
  for (int64_t i = 0; i + 8 <= count; i += 8) convert_8(to + i, from + i);
  return count & ~7;
}

template <class To, class From>
[[gnu::target("avx512f")]] int64_t convert_by_16(To* to, const From* from, int64_t count) {
  for (int64_t i = 0; i + 16 <= count; i += 16) convert_16(to + i, from + i);
  return count & ~15;
}

template <class To, class From>
int64_t convert_halves(To* to, const From* from, int64_t count) {
  int64_t done = kIsa == Isa::Avx512 ? convert_by_16(to, from, count) : 0;
  return kIsa == Isa::Baseline ? 0 : done + convert_by_8(to + done, from + done, count - done);
}

int64_t convert_in_hardware(float* to, const Half* from, int64_t count) {
  return convert_halves(to, from, count);
}

int64_t convert_in_hardware(Half* to, const float* from, int64_t count) {
  return convert_halves(to, from, count);
}
#endif

template <class To, class From>
void convert_row(char* to_bytes, int64_t to_stride, const char* from_bytes, int64_t from_stride,
                 int64_t count) {
  auto* to = reinterpret_cast<Stored<To>*>(to_bytes);
  auto* from = reinterpret_cast<const Stored<From>*>(from_bytes);
  auto one = [](Stored<From> value) {
    if constexpr (std::is_same_v<From, bool>) value = std::min<uint8_t>(value, 1);
    return Stored<To>(convert_one<To>(value));
  };
  constexpr bool kSame = std::is_same_v<To, From>;
  constexpr bool kHot = std::is_same_v<To, float> || std::is_same_v<From, float> ||
                        (kSame && std::is_same_v<To, uint16_t>);
  using Width = std::conditional_t<kHot && !kIsComplex<To> && !kIsComplex<From>, float, void>;
  if constexpr (kSame && kHot) {
    auto gather = [=](auto step) {
      vectorized([=] {
#pragma GCC ivdep
        for (int64_t i = 0; i < count; ++i) to[i] = from[i * step];
      });
    };
    // Every other column or a part of complex numbers, and a reversed row.
    if (to_stride == 1 && from_stride == 2) return gather(std::integral_constant<int64_t, 2>());
    if (to_stride == 1 && from_stride == -1) return gather(std::integral_constant<int64_t, -1>());
  }
  if (to_stride != 1 || (from_stride != 0 && from_stride != 1)) {
    for (int64_t i = 0; i < count; ++i) to[i * to_stride] = one(from[i * from_stride]);
  } else if (from_stride == 0) {
    vectorized_for<Width>([=, value = one(*from)] {
      for (int64_t i = 0; i < count; ++i) to[i] = value;
    });
  } else if constexpr (kSame) {
    std::memmove(to, from, count * sizeof(To));
  } else {
    const int64_t done = convert_in_hardware(to, from, count);
    vectorized_for<Width>([=] {
#pragma GCC ivdep
      for (int64_t i = done; i < count; ++i) to[i] = one(from[i]);
    });
  }
}

}  // namespace

Convert converter(DType to, DType from) {
  return with_element_type(to, [&](auto target) {
    return with_element_type(from, [&](auto source) -> Convert {
      using To = decltype(target);
      using From = decltype(source);
      if constexpr (std::is_same_v<To, From> && kIsHalf<To>) {
        return convert_row<uint16_t, uint16_t>;  // Loops that move structs do not vectorise.
      } else if constexpr (std::is_same_v<To, From> || kDTypeOf<To> != DType::Undefined ||
                           kDTypeOf<From> != DType::Undefined) {
        return convert_row<To, From>;
      } else {
        fail<std::logic_error>("no direct conversion from ", from, " to ", to);
      }
    });
  });
}

}  // namespace emu
