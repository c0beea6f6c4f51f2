// Magnitudes, signs, and the larger or smaller of two values.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// A NaN on either side gives NaN.
constexpr auto larger = [](auto x, auto y) { return (x > y) | (x != x) ? x : y; };
constexpr auto smaller = [](auto x, auto y) { return (x < y) | (x != x) ? x : y; };
constexpr auto clamp = [](auto x, auto low, auto high) {
  auto raised = x < low ? low : x;
  return raised > high ? high : raised;
};

// On Atlas A2, the input and the bounds are converted to the output's type first.
template <class Function, class... Bounds>
Work bounded(const Tensor& self, const Tensor& out, Function function, const Bounds&... bounds) {
  check_can_cast(self.dtype, out);
  return map_in<kReal>(out.dtype, {out}, function, self, bounds.as(out.dtype)...);
}

}  // namespace

Work Abs(const Tensor& self, const Tensor& out) {
  check_dtype(out, real_type(self.dtype));
  return map<kAny>(out, [](auto x) { return std::abs(x); }, self);
}

Work Sign(const Tensor& self, const Tensor& result) {
  check_same_dtype(self, result);
  auto sign = [](auto x) {
    using T = decltype(x);
    if constexpr (kIsComplex<T>) {
      return x == T(0) ? x : x / std::abs(x);
    } else {
      return (x > 0 ? T(1) : T(0)) - (x < 0 ? T(1) : T(0));
    }
  };
  return map<kAny>(result, sign, self);
}

Work Maximum(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, larger, self, other);
}

Work Minimum(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, smaller, self, other);
}

Work Clamp(const Tensor& self, const Scalar& low, const Scalar& high, const Tensor& out) {
  // Testing the bounds here keeps the loop to two instructions.
  for (const Scalar& bound : {low, high}) {
    if (std::isnan(bound.as(out.dtype).real())) return bounded(self, out, larger, bound);
  }
  return bounded(self, out, clamp, low, high);
}

Work ClampMin(const Tensor& self, const Scalar& low, const Tensor& out) {
  return bounded(self, out, larger, low);
}

Work ClampMax(const Tensor& self, const Scalar& high, const Tensor& out) {
  return bounded(self, out, smaller, high);
}

}  // namespace emu::ops
