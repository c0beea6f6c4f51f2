// Smooth activations and their gradients.
#include "emulator/engine/exponential.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/polynomial.h"

namespace emu::ops {
namespace {

float silu(float x) { return x / one_plus_exponential(-x); }

float silu_slope(float x) {
  float s = logistic(x);
  return s * (1 + x * (1 - s));
}

// tanh(softplus(x)) from e = exp(x), which saturates long before e * e overflows.
float mish_gate(float e) { return e * (e + 2) / (e * (e + 2) + 2); }
float mish_exponential(float x) { return exponential(blend(x > 20, 20, x)); }

float bell(float x) { return decay(-0.5f * x * x); }
float normal_density(float x) { return 0.39894228f * bell(x); }

// The tail's ratio to the bell is fitted to a relative error of 3e-7.
float normal_cdf(float x) {
  float t = 1 / (1 + 0.28f * std::abs(x));
  float tail = bell(x) * t *
               polynomial(t, 0.023348266f, -0.08603489f, 0.075206675f, 0.014748979f, 0.05738156f,
                          0.0903652f, 0.10135684f, 0.11193683f, 0.111690566f);
  return x < 0 ? tail : 1 - tail;
}

// GELU's tanh form of that distribution is logistic(kLinear x + kCubic x^3).
constexpr float kLinear = 1.5957691f, kCubic = 0.044715f * kLinear;
float approximate_cdf(float x) { return logistic(x * (kLinear + kCubic * x * x)); }

std::array<Tensor, 2> halves(const Tensor& x, int64_t dim) {
  require(x.rank() > 0 && x.size(dim) % 2 == 0, "axis ", dim, " of ", x.shape, " must be even");
  int64_t half = x.size(dim) / 2;
  return {x.narrow(dim, 0, half), x.narrow(dim, half, half)};
}

}  // namespace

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

Work LogSigmoid(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloat>(out, [](float x) { return -softplus(-x); }, self);
}

Work LogSigmoidBackward(const Tensor& grad, const Tensor& self, const Tensor& buffer,
                        const Tensor& out) {
  check_same_dtype(self, grad, out);
  check_same_shape(self, grad, buffer);
  return map<kFloat>(
      out, [](float dy, float x) { return dy / one_plus_exponential(x); }, grad, self);
}

Work Silu(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloat>(out, [](float x) { return silu(x); }, self);
}

Work SiluBackward(const Tensor& grad, const Tensor& self, const Tensor& out) {
  check_same_dtype(self, grad, out);
  check_same_shape(self, grad);
  return map<kFloat>(out, [](float dy, float x) { return dy * silu_slope(x); }, grad, self);
}

Work SwiGlu(const Tensor& x, int64_t dim, const Tensor& out) {
  check_same_dtype(x, out);
  auto [gate, value] = halves(x, dim);
  return map<kFloat>(out, [](float a, float b) { return silu(a) * b; }, gate, value);
}

Work SwiGluGrad(const Tensor& grad, const Tensor& x, int64_t dim, const Tensor& out) {
  check_same_dtype(x, grad, out);
  auto [gate, value] = halves(x, dim);
  auto [grad_gate, grad_value] = halves(out, dim);
  check_same_shape(gate, grad);
  auto both = [](float dy, float a, float b) {
    return std::array{dy * b * silu_slope(a), dy * a * logistic(a)};
  };
  return map_in<kFloat>(x.dtype, {grad_gate, grad_value}, both, grad, gate, value);
}

Work Softplus(const Tensor& self, const Scalar& beta, const Scalar& threshold, const Tensor& out) {
  auto function = [](float x, float b, float limit) {
    return b * x > limit ? x : softplus(b * x) * (1 / b);
  };
  return map<kFloat>(out, function, self, beta, threshold);
}

// CANN computes even float64 in float32.
Work SoftplusBackward(const Tensor& grad, const Tensor& self, const Scalar& beta,
                      const Scalar& threshold, const Tensor& out) {
  check_same_shape(self, grad);
  auto gradient = [](float dy, float x, float b, float limit) {
    return b * x > limit ? dy : dy / one_plus_exponential(-b * x);
  };
  return map_in<kFloat>(DType::Float32, {out}, gradient, grad, self, beta, threshold);
}

Work Mish(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloat>(out, [](float x) { return x * mish_gate(mish_exponential(x)); }, self);
}

Work MishBackward(const Tensor& grad, const Tensor& self, const Tensor& out) {
  auto gradient = [](float dy, float x) {
    float e = mish_exponential(x), gate = mish_gate(e);
    return dy * (gate + x * (1 - gate * gate) * e / (1 + e));
  };
  return map<kFloat>(out, gradient, grad, self);
}

Work Elu(const Tensor& self, const Scalar& alpha, const Scalar& scale, const Scalar& input_scale,
         const Tensor& out) {
  auto function = [](float x, float a, float s, float k) {
    return s * blend(x > 0, x, a * exponential_minus_one(x * k));
  };
  return map<kFloat>(out, function, self, alpha, scale, input_scale);
}

Work EluBackward(const Tensor& grad, const Scalar& alpha, const Scalar& scale,
                 const Scalar& input_scale, bool is_result, const Tensor& self, const Tensor& out) {
  check_same_dtype(self, grad);
  check_same_shape(self, grad);
  require(!is_result || alpha.real() >= 0, "a negative alpha needs the forward input");
  auto with = [&](auto gradient) {
    return map<kFloat>(out, gradient, grad, self, alpha, scale, input_scale);
  };
  if (is_result) {
    return with([](float dy, float y, float a, float s, float k) {
      return dy * (y > 0 ? s : k * (y + a * s));
    });
  }
  return with([](float dy, float x, float a, float s, float k) {
    return dy * s * blend(x > 0, 1, k * a * exponential(x * k));
  });
}

Work GeluV2(const Tensor& x, int64_t approximate, const Tensor& out) {
  check_same_dtype(x, out);
  require(approximate == 0 || approximate == 1, "approximate must be 0 or 1");
  if (approximate) return map<kFloat>(out, [](float v) { return v * approximate_cdf(v); }, x);
  return map<kFloat>(out, [](float v) { return v * normal_cdf(v); }, x);
}

Work GeluBackwardV2(const Tensor& grad, const Tensor& self, const char* approximate,
                    const Tensor& out) {
  check_dtype(out, promote(grad.dtype, self.dtype));
  std::string mode = approximate ? approximate : "";
  require(mode == "none" || mode == "tanh", "approximate must be none or tanh");
  auto exact = [](float dy, float x) { return dy * (normal_cdf(x) + x * normal_density(x)); };
  auto approximated = [](float dy, float x) {
    float cdf = approximate_cdf(x);
    return dy * (cdf + x * cdf * (1 - cdf) * (kLinear + 3 * kCubic * x * x));
  };
  return mode == "tanh" ? map<kFloat>(out, approximated, grad, self)
                        : map<kFloat>(out, exact, grad, self);
}

// A negative eps means that nothing is clamped.
Work Logit(const Tensor& self, double eps, const Tensor& out) {
  check_same_dtype(self, out);
  auto function = [](float x, float low) {
    float p = x < low ? low : x > 1 - low ? 1 - low : x;
    return std::log(p / (1 - p));
  };
  return map<kFloat>(out, function, self, eps < 0 ? -INFINITY : eps);
}

Work LogitGrad(const Tensor& self, const Tensor& grad, double eps, const Tensor& out) {
  check_same_dtype(self, grad, out);
  check_same_shape(self, grad);
  auto gradient = [](float dy, float x, float low, float outside) {
    return (x < low) | (x > 1 - low) ? outside : dy / (x * (1 - x));
  };
  return map<kFloat>(out, gradient, grad, self, std::max(eps, 0.), eps < 0 ? NAN : 0.f);
}

}  // namespace emu::ops
