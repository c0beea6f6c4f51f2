// One tensor to the power of another.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// The document gives a negative exponent no meaning, so its result here is plainly wrong.
int64_t integer_power(uint64_t base, int64_t exponent) {
  uint64_t result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
  return exponent < 0 ? INT64_MAX : int64_t(result);
}

}  // namespace

Work PowTensorTensor(const Tensor& self, const Tensor& exponent, const Tensor& out) {
  require(promote(self.dtype, exponent.dtype) != DType::Bool, "both operands are bool");
  auto power = [](auto x, auto y) {
    using T = decltype(x);
    if constexpr (std::is_integral_v<T>) {
      return integer_power(x, y);
    } else if constexpr (kIsComplex<T>) {
      return y == T(0) ? T(1) : std::pow(x, y);
    } else {
      return std::pow(x, y);
    }
  };
  return map<kAny>(out, power, self, exponent);
}

}  // namespace emu::ops
