// Rounding to integers and to decimal places.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

template <class Function, class... Numbers>
Work rounding(const Tensor& self, const Tensor& out, Function function, Numbers... numbers) {
  check_same_dtype(self, out);
  if (is_integral(self.dtype)) return map<kInteger>(out, [](auto x) { return x; }, self);
  return map<kFloating>(out, function, self, numbers...);
}

}  // namespace

Work Floor(const Tensor& self, const Tensor& out) {
  return rounding(self, out, [](auto x) { return std::floor(x); });
}

Work Ceil(const Tensor& self, const Tensor& out) {
  return rounding(self, out, [](auto x) { return std::ceil(x); });
}

Work Trunc(const Tensor& self, const Tensor& out) {
  return rounding(self, out, [](auto x) { return std::trunc(x); });
}

// Halves go to the even neighbour.
Work Round(const Tensor& self, const Tensor& out) {
  return rounding(self, out, [](auto x) { return std::nearbyint(x); });
}

Work RoundDecimals(const Tensor& self, int64_t decimals, const Tensor& out) {
  auto places = [](auto x, auto unit) { return std::nearbyint(x * unit) / unit; };
  auto tens = [](auto x, auto unit) { return std::nearbyint(x / unit) * unit; };
  double unit = std::pow(10., std::abs(decimals));
  return decimals < 0 ? rounding(self, out, tens, unit) : rounding(self, out, places, unit);
}

}  // namespace emu::ops
