// Circular and hyperbolic functions, and their inverses.
#include "emulator/engine/operator.h"

namespace emu::ops {

Work Sin(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::sin(x); }, self);
}

Work Cos(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::cos(x); }, self);
}

}  // namespace emu::ops
