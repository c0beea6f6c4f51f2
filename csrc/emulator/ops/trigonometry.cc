// Circular and hyperbolic functions, and their inverses.
#include "emulator/engine/exponential.h"
#include "emulator/engine/operator.h"

namespace emu::ops {

Work Sin(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::sin(x); }, self);
}

Work Cos(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::cos(x); }, self);
}

Work Tan(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::tan(x); }, self);
}

Work Asin(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::asin(x); }, self);
}

Work Acos(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::acos(x); }, self);
}

Work Atan(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::atan(x); }, self);
}

Work Sinh(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::sinh(x); }, self);
}

Work Cosh(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::cosh(x); }, self);
}

Work Tanh(const Tensor& self, const Tensor& out) {
  return map<kFloat>(out, [](float x) { return hyperbolic_tangent(x); }, self);
}

Work Asinh(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::asinh(x); }, self);
}

Work Acosh(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::acosh(x); }, self);
}

Work Atanh(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::atanh(x); }, self);
}

Work TanhBackward(const Tensor& grad, const Tensor& output, const Tensor& out) {
  check_same_dtype(grad, output, out);
  return map<kFloating>(out, [](auto dy, auto y) { return dy * (1 - y * y); }, grad, output);
}

}  // namespace emu::ops
