// The error and gamma functions.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

double digamma(double x) {
  if (x == 0) return -1 / x;
  if (x < 0) {
    double offset = x - std::round(x);
    return offset == 0 ? NAN : digamma(1 - x) - M_PI / std::tan(M_PI * offset);
  }
  double steps = 0;
  for (; x < 10; ++x) steps += 1 / x;
  double z = 1 / (x * x), tail = 0;
  for (double c : {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12}) {
    tail = (tail + c) * z;
  }
  return std::log(x) - 0.5 / x - tail - steps;
}

}  // namespace

Work Erf(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::erf(x); }, self);
}

Work Lgamma(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  // std::lgamma writes the sign to a global.
  auto function = [](auto x) {
    int sign;
    if constexpr (std::is_same_v<decltype(x), float>) {
      return lgammaf_r(x, &sign);
    } else {
      return lgamma_r(x, &sign);
    }
  };
  return map<kFloating>(out, function, self);
}

Work Digamma(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map_in<kDouble>(DType::Float64, {out}, [](double x) { return digamma(x); }, self);
}

}  // namespace emu::ops
