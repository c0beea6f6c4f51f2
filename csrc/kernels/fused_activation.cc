// An addition or a product with an activation before or after it, as Paddle's passes fuse them.
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/broadcast.h"

namespace npu {
namespace {

using Names = std::vector<std::string>;

// The names are in the order of a call: outer(inner(x, y)), or outer(x, inner(y)).
struct Compound {
  Compound(Names names, double factor) : scale(factor) {
    require(names.size() == 2, "functor_list must name two functions");
    for (std::string& name : names) name = name.substr(0, name.find("_grad"));
    activates_y = names[0].rfind("elementwise_", 0) == 0;
    const std::string& operation = names[!activates_y];
    activation = names[activates_y];
    multiplies = operation == "elementwise_mul";
    require(operation == "elementwise_add" || (multiplies && activates_y), "cannot fuse ", names[0],
            " with ", names[1]);
  }

  Tensor combine(const Tensor& x, const Tensor& y) const { return multiplies ? x * y : x + y; }

  Tensor activate(const Tensor& x) const {
    if (activation == "scale") return x * scale;
    if (activation == "relu") return aclnn::ClampMin(x, 0);
    if (activation == "tanh") return aclnn::Tanh(x);
    if (activation == "sigmoid") return aclnn::Sigmoid(x);
    require(activation == "gelu", "cannot fuse ", activation);
    return gelu_gate(widen(x)) * x;
  }

  // The gradient of the activation. `at` is its input for gelu, and otherwise its result.
  Tensor backward(const Tensor& at, const Tensor& dout) const {
    if (activation == "scale") return dout * scale;
    if (activation == "relu") return masked_fill(Tensor(dout), at <= 0, 0);
    Tensor x = widen(at);
    if (activation == "tanh") return (1 - x * x) * dout;
    if (activation == "sigmoid") return (1 - x) * x * dout;
    Tensor gate = gelu_gate(x), slope = x * x * (3 * kCubic * kLinear) + kLinear;
    return ((1 - gate) * x * slope + 1) * gate * dout;
  }

  bool activates_y;
  bool multiplies;
  std::string activation;
  double scale;

 private:
  // Gelu's tanh approximation, with (1 + tanh(z)) / 2 written as sigmoid(2z).
  static constexpr double kLinear = 2 * M_2_SQRTPI * M_SQRT1_2, kCubic = 0.044715;
  static Tensor gelu_gate(const Tensor& x) {
    return aclnn::Sigmoid((x * x * (kCubic * kLinear) + kLinear) * x);
  }
};

void forward(const Tensor& x, const Tensor& y, const Names& names, int64_t axis, double scale,
             bool saves, Output out, Output intermediate) {
  Compound compound(names, scale);
  Broadcast both(x, y, axis);
  Tensor inner = compound.activates_y ? compound.activate(both.right(y))
                                      : compound.combine(both.left(x), both.right(y));
  out.assign(compound.activates_y ? compound.combine(both.left(x), inner)
                                  : compound.activate(inner));
  if (saves) intermediate.assign(inner);
}

// x may be absent where the operation is an addition.
void backward(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& intermediate,
              const Tensor& dout, const Names& names, int64_t axis, double scale, bool saved,
              Output dx, Output dy) {
  Compound compound(names, scale);
  Tensor like_x(dx ? dx.shape() : dout.shape, dout.dtype);
  Broadcast both(x ? x : like_x, y, axis);
  bool is_gelu = compound.activation == "gelu";
  if (compound.activates_y) {
    Tensor activated = compound.activate(both.right(y));
    if (dy) {
      Tensor dinner = both.sum_right(compound.multiplies ? dout * both.left(x) : dout);
      dy.assign(compound.backward(is_gelu ? both.right(y) : activated, dinner));
    }
    if (dx) dx.assign(both.sum_left(compound.multiplies ? dout * activated : dout));
    return;
  }
  require(!is_gelu || saved || x, "gelu's gradient needs X or IntermediateOut");
  Tensor dinner = compound.backward(!is_gelu ? out
                                    : saved  ? intermediate
                                             : both.left(x) + both.right(y),
                                    dout);
  if (dy) dy.assign(both.sum_right(dinner));
  if (dx) dx.assign(both.sum_left(std::exchange(dinner, {})));
}

}  // namespace

NPU_KERNEL(fused_elemwise_activation, forward, kFloats);
NPU_KERNEL(fused_elemwise_activation_grad, backward, kFloats);
NPU_KERNEL(fused_elemwise_add_activation, forward, kFloats);
NPU_KERNEL(fused_elemwise_add_activation_grad, backward, kFloats);

}  // namespace npu
