// Smooth activations and their gradients.
#include "emulator/engine/exponential.h"
#include "emulator/engine/operator.h"

namespace emu::ops {

Work Sigmoid(const Tensor& self, const Tensor& out) {
  return map<kFloat>(out, [](float x) { return logistic(x); }, self);
}

Work SigmoidBackward(const Tensor& grad, const Tensor& output, const Tensor& out) {
  auto gradient = [](auto dy, auto y) {
    auto slope = y * (decltype(y)(1) - y);
    if constexpr (kIsComplex<decltype(y)>) slope = std::conj(slope);
    return dy * slope;
  };
  return map<kInexact>(out, gradient, grad, output);
}

}  // namespace emu::ops
