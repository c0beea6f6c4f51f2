// Activations made of straight pieces, and their gradients.
#include "emulator/engine/operator.h"

namespace emu::ops {

Work Relu(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloat | kInteger>(out, [](auto x) { return x <= 0 ? 0 : x; }, self);
}

Work ThresholdBackward(const Tensor& grad, const Tensor& self, const Scalar& threshold,
                       const Tensor& out) {
  check_same_dtype(self, grad, out);
  auto gradient = [](auto dy, auto x, auto limit) { return x <= limit ? 0 : dy; };
  return map<kFloat | kInteger>(out, gradient, grad, self, threshold.as(self.dtype));
}

}  // namespace emu::ops
