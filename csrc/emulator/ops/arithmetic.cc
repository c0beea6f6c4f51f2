// The four operations, and powers.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// alpha scales the second operand, and may not be of a higher kind than the operands.
void check_alpha(const Scalar& alpha, DType operands) {
  require(kind_of(alpha.dtype()) <= std::max(kind_of(operands), Kind::Integer), "alpha is ",
          alpha.dtype(), ", which cannot be cast to ", operands);
}

template <class Other, class Function>
Work scaled(const Tensor& self, const Other& other, const Scalar& alpha, const Tensor& out,
            Function function) {
  DType dtype = result_type({self, other});
  check_alpha(alpha, dtype);
  return map<kAny>(out, function, self, other, alpha.as(dtype));
}

// A complex product with 1 would turn an infinite part into NaN.
template <class T>
T times(T alpha, T x) {
  if constexpr (kIsComplex<T>) {
    if (alpha.imag() == 0) return alpha.real() * x;
  }
  return alpha * x;
}

constexpr auto add = [](auto x, auto y, auto alpha) { return x + times(alpha, y); };
constexpr auto subtract = [](auto x, auto y, auto alpha) { return x - times(alpha, y); };
constexpr auto subtract_from = [](auto x, auto y, auto alpha) { return y - times(alpha, x); };
constexpr auto multiply = [](auto x, auto y) { return x * y; };
constexpr auto divide = [](auto x, auto y) { return x / y; };

}  // namespace

Work Add(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, add);
}

Work Adds(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, add);
}

Work Sub(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, subtract);
}

Work Subs(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, subtract);
}

Work Rsubs(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, subtract_from);
}

Work Mul(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kAny>(out, multiply, self, other);
}

Work Muls(const Tensor& self, const Scalar& other, const Tensor& out) {
  return map<kAny>(out, multiply, self, other);
}

Work Div(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kInexact>(out, divide, self, other);
}

Work Divs(const Tensor& self, const Scalar& other, const Tensor& out) {
  return map<kInexact>(out, divide, self, other);
}

Work Neg(const Tensor& self, const Tensor& out) {
  return map<kAny>(out, [](auto x) { return -x; }, self);
}

Work Reciprocal(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return decltype(x)(1) / x; }, self);
}

}  // namespace emu::ops
