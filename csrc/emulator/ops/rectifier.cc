// Activations made of straight pieces, and their gradients.
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

constexpr auto leak = [](auto value, auto x, auto slope) { return x > 0 ? value : value * slope; };

float hard_sigmoid(float x) { return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) * (1.f / 6); }

template <class Slope>
Work hardswish_backward(const Tensor& grad, const Tensor& self, const Tensor& out, Slope slope) {
  check_same_dtype(self, grad, out);
  check_same_shape(self, grad);
  return map<kFloat>(out, slope, grad, self);
}

// The weights as a view that broadcasts along axis 1 of self.
Tensor per_channel(const Tensor& weight, const Tensor& self) {
  Ints shape = Ints::filled(self.rank(), 1);
  if (self.rank() > 1 && weight.numel() != 1) shape[1] = self.shape[1];
  require(weight.numel() == shape.product(), "weight ", weight.shape, " does not suit ",
          self.shape);
  return weight.view(shape);
}

}  // namespace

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

// As documented, and unlike in PyTorch, NaN gives `value`.
Work Threshold(const Tensor& self, const Scalar& threshold, const Scalar& value,
               const Tensor& out) {
  auto function = [](auto x, auto limit, auto low) { return x > limit ? x : low; };
  return map<kFloat | kInteger>(out, function, self, threshold.as(self.dtype),
                                value.as(self.dtype));
}

Work HardtanhBackward(const Tensor& grad, const Tensor& self, const Scalar& min, const Scalar& max,
                      const Tensor& out) {
  check_same_dtype(self, grad);
  check_same_shape(self, grad);
  auto gradient = [](float dy, float x, float low, float high) {
    return (x < low) | (x > high) ? 0 : dy;
  };
  return map<kFloat>(out, gradient, grad, self, min, max);
}

Work LeakyRelu(const Tensor& self, const Scalar& slope, const Tensor& out) {
  return map<kFloat>(out, [](float x, float factor) { return leak(x, x, factor); }, self, slope);
}

// The slope is a float32 whatever the tensors are.
Work LeakyReluBackward(const Tensor& grad, const Tensor& self, const Scalar& slope,
                       bool self_is_result, const Tensor& out) {
  require(!self_is_result || slope.real() >= 0, "a negative slope needs the forward input");
  return map<kFloating>(out, leak, grad, self, float(slope.real()));
}

Work Prelu(const Tensor& self, const Tensor& weight, const Tensor& out) {
  auto function = [](float x, float slope) { return leak(x, x, slope); };
  return map<kFloat>(out, function, self, per_channel(weight, self));
}

Work PreluBackward(const Tensor& grad, const Tensor& self, const Tensor& weight,
                   const Tensor& grad_input, const Tensor& grad_weight) {
  check_same_dtype(self, grad, weight, grad_input, grad_weight);
  check_same_shape(self, grad_input);
  check_shape(grad_weight, weight.numel() == 1 ? weight.shape : Ints{weight.numel()});
  Tensor slopes = per_channel(weight, self), dy = grad.expand(self.shape);
  Ints axes = Ints::range(0, self.rank());
  if (weight.numel() != 1) axes.erase(1);
  return [=] {
    auto both = [](float d, float x, float slope) {
      return std::array{leak(d, x, slope), x > 0 ? 0 : d * x};
    };
    Tensor terms = scratch(self.shape, DType::Float32);
    map_in<kFloat>(self.dtype, {grad_input, terms}, both, dy, self, slopes)();
    Written<double> sums(grad_weight);
    reduce<float>(terms, axes, sums.data(), 0., [](float x) { return x; }, std::plus<>());
  };
}

Work Hardshrink(const Tensor& self, const Scalar& lambda, const Tensor& out) {
  auto function = [](float x, float limit) { return std::abs(x) <= limit ? 0 : x; };
  return map<kFloat>(out, function, self, lambda);
}

Work HardshrinkBackward(const Tensor& grad, const Tensor& self, const Scalar& lambda,
                        const Tensor& out) {
  auto gradient = [](float dy, float x, float limit) { return std::abs(x) > limit ? dy : 0; };
  return map<kFloat>(out, gradient, grad, self, std::max(lambda.real(), 0.));
}

Work Softshrink(const Tensor& self, const Scalar& lambda, const Tensor& out) {
  require(lambda.real() >= 0, "lambda is negative");
  auto function = [](float x, float limit) {
    return std::abs(x) <= limit ? 0 : x - std::copysign(limit, x);
  };
  return map<kFloat>(out, function, self, lambda);
}

Work SoftshrinkBackward(const Tensor& grad, const Tensor& self, const Scalar& lambda,
                        const Tensor& out) {
  require(lambda.real() >= 0, "lambda is negative");
  return HardshrinkBackward(grad, self, lambda, out);
}

Work Hardsigmoid(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map_in<kFloat>(self.dtype, {out}, [](float x) { return hard_sigmoid(x); }, self);
}

Work Hardswish(const Tensor& self, const Tensor& out) {
  return map<kFloat>(out, [](float x) { return x * hard_sigmoid(x); }, self);
}

Work HardswishBackward(const Tensor& grad, const Tensor& self, const Tensor& out) {
  return hardswish_backward(grad, self, out, [](float dy, float x) {
    return dy * (x < -3 ? 0 : x > 3 ? 1 : x * (1.f / 3) + 0.5f);
  });
}

Work HardswishBackwardV2(const Tensor& grad, const Tensor& self, const Tensor& out) {
  return hardswish_backward(grad, self, out, [](float dy, float x) {
    return dy * (x <= -3 ? 0 : x >= 3 ? 1 : x * (1.f / 3) + 0.5f);
  });
}

}  // namespace emu::ops
