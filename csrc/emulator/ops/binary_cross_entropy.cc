// The loss of independent yes-or-no labels.
#include "emulator/engine/exponential.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

void check_loss(const Tensor& self, const Tensor& target, int64_t reduction, const Tensor& out) {
  require(reduction == 0, "only the reduction none is emulated");
  check_same_shape(self, target, out);
  check_same_dtype(self, target, out);
}

Source or_one(const Tensor& weight) { return weight ? Source(weight) : Source(1.0); }

}  // namespace

Work BinaryCrossEntropyWithLogits(const Tensor& self, const Tensor& target, const Tensor& weight,
                                  const Tensor& pos_weight, int64_t reduction, const Tensor& out) {
  check_loss(self, target, reduction, out);
  auto loss = [](float x, float y, float w, float positive) {
    return w * (positive * y * softplus(-x) + (1 - y) * softplus(x));
  };
  return map<kFloat>(out, loss, self, target, or_one(weight), or_one(pos_weight));
}

Work BinaryCrossEntropyWithLogitsBackward(const Tensor& grad, const Tensor& self,
                                          const Tensor& target, const Tensor& weight,
                                          const Tensor& pos_weight, int64_t reduction,
                                          const Tensor& out) {
  check_loss(self, target, reduction, out);
  auto gradient = [](float dy, float x, float y, float w, float positive) {
    return dy * w * ((positive * y + (1 - y)) * logistic(x) - positive * y);
  };
  return map<kFloat>(out, gradient, grad, self, target, or_one(weight), or_one(pos_weight));
}

}  // namespace emu::ops
