#include "emulator/engine/convert.h"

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
    return To(std::abs(value) < From(0x1p63) ? int64_t(value) : INT64_MIN);
  } else {
    return To(value);
  }
}

// Bools are read and written as bytes, which vectorise and may hold any value.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class To, class From>
void convert_row(char* to_bytes, int64_t to_stride, const char* from_bytes, int64_t from_stride,
                 int64_t count) {
  auto* to = reinterpret_cast<Stored<To>*>(to_bytes);
  auto* from = reinterpret_cast<const Stored<From>*>(from_bytes);
  auto one = [](Stored<From> value) { return Stored<To>(convert_one<To>(From(value))); };
  constexpr bool kHot = std::is_same_v<To, float> || std::is_same_v<From, float>;
  using Width = std::conditional_t<kHot && !kIsComplex<To> && !kIsComplex<From>, float, void>;
  if (to_stride != 1 || (from_stride != 0 && from_stride != 1)) {
    for (int64_t i = 0; i < count; ++i) to[i * to_stride] = one(from[i * from_stride]);
  } else if (from_stride == 0) {
    vectorized_for<Width>([=, value = one(*from)] {
      for (int64_t i = 0; i < count; ++i) to[i] = value;
    });
  } else if constexpr (std::is_same_v<To, From>) {
    std::memmove(to, from, count * sizeof(To));
  } else {
    vectorized_for<Width>([=] {
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) to[i] = one(from[i]);
    });
  }
}

}  // namespace

Convert converter(DType to, DType from) {
  return with_element_type(to, [&](auto target) {
    return with_element_type(from, [&](auto source) -> Convert {
      using To = decltype(target);
      using From = decltype(source);
      if constexpr (std::is_same_v<To, From> || kDTypeOf<To> != DType::Undefined ||
                    kDTypeOf<From> != DType::Undefined) {
        return convert_row<To, From>;
      } else {
        fail<std::logic_error>("no direct conversion from ", from, " to ", to);
      }
    });
  });
}

}  // namespace emu
