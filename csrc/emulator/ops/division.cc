// Division that rounds, and remainders. An integer division by zero has no defined result.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

constexpr auto truncated_rest = [](auto x, auto y) {
  if constexpr (std::is_integral_v<decltype(x)>) {
    return y == 0 || y == -1 ? 0 : x % y;
  } else {
    if constexpr (std::is_same_v<decltype(x), float>) {
      // In float64, a quotient this small truncates correctly and its product is exact.
      double quotient = double(x) / y;
      if (std::abs(quotient) < 0x1p28 && std::abs(y) < INFINITY) {
        return std::copysign(float(x - double(int32_t(quotient)) * y), x);
      }
    }
    return std::fmod(x, y);
  }
};

constexpr auto floored_rest = [](auto x, auto y) {
  auto rest = truncated_rest(x, y);
  return (rest != 0) & ((rest < 0) != (y < 0)) ? rest + y : rest;
};

constexpr auto floored_quotient = [](auto x, auto y) {
  if constexpr (std::is_integral_v<decltype(x)>) {
    if (y == 0 || y == -1) return y == 0 ? y : int64_t(-uint64_t(x));
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
  } else {
    return std::floor(x / y);
  }
};

}  // namespace

Work FloorDivide(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map_in<kReal>(promote(self.dtype, other.dtype), {out}, floored_quotient, self, other);
}

// On Atlas A2 the number's own type takes part in the promotion.
Work FloorDivides(const Tensor& self, const Scalar& other, const Tensor& out) {
  return map_in<kReal>(promote(self.dtype, other.dtype()), {out}, floored_quotient, self, other);
}

Work FmodTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, truncated_rest, self, other);
}

Work RemainderTensorTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, floored_rest, self, other);
}

Work RemainderTensorScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return map<kReal>(out, floored_rest, self, other);
}

}  // namespace emu::ops
