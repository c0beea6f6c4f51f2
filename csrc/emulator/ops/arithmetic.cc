// The four operations, alone and combined.
#include "emulator/engine/number.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// alpha scales the second operand, and may not be of a higher kind than the operands.
void check_alpha(const Scalar& alpha, DType operands) {
  require(kind_of(alpha.dtype()) <= std::max(kind_of(operands), Kind::Integer), "alpha is ",
          alpha.dtype(), ", which cannot be cast to ", operands);
}

template <class... Tensors>
bool all_complex64(const Tensors&... tensors) {
  return ((tensors.dtype == DType::Complex64) && ...);
}

template <class Other, class Function>
Work scaled(const Tensor& self, const Other& other, const Scalar& alpha, const Tensor& out,
            Function function) {
  DType dtype = result_type({self, other});
  check_alpha(alpha, dtype);
  if constexpr (std::is_same_v<Other, Tensor>) {
    if (all_complex64(self, other, out) && alpha.real() == 1 && alpha.imag() == 0) {
      static const Function each = function;
      auto sum = [](float a, float b, float c, float d) {
        return std::array{each(a, c, 1.f), each(b, d, 1.f)};
      };
      return map_parts(out, sum, self, other);
    }
  }
  if (dtype == DType::Int32 && alpha.real() != 1) {          // The A2's Axpy computes in float32.
    map<kAny>(out, function, self, other, alpha.as(dtype));  // For its checks.
    return [=] {
      Tensor sums = scratch(out.shape, DType::Float32);
      map_in<kAny>(DType::Float32, {sums}, function, self, other, alpha.as(DType::Float32))();
      copy(out, dense(sums, dtype));
    };
  }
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
constexpr auto interpolate = [](auto x, auto y, auto weight) { return x + weight * (y - x); };

}  // namespace

Work Add(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, add);
}

Work Adds(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, rounded(other, self.dtype), alpha, out, add);
}

Work Sub(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, other, alpha, out, subtract);
}

Work Subs(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, rounded(other, self.dtype), alpha, out, subtract);
}

Work Rsubs(const Tensor& self, const Scalar& other, const Scalar& alpha, const Tensor& out) {
  return scaled(self, rounded(other, self.dtype), alpha, out, subtract_from);
}

Work Mul(const Tensor& self, const Tensor& other, const Tensor& out) {
  if (!all_complex64(self, other, out)) return map<kAny>(out, multiply, self, other);
  auto product = [](float a, float b, float c, float d) {
    return std::array{a * c - b * d, a * d + b * c};
  };
  return map_parts(out, product, self, other);
}

Work Muls(const Tensor& self, const Scalar& other, const Tensor& out) {
  bool stays_wide = self.dtype == DType::BFloat16;
  return map<kAny>(out, multiply, self, stays_wide ? other : rounded(other, self.dtype));
}

Work Div(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kInexact>(out, divide, self, other);
}

Work Divs(const Tensor& self, const Scalar& other, const Tensor& out) {
  bool stays_wide = self.dtype == DType::BFloat16 && other.dtype() == DType::Float64;
  return map<kInexact>(out, divide, self, stays_wide ? other : rounded(other, self.dtype));
}

Work Neg(const Tensor& self, const Tensor& out) {
  return map<kAny>(out, [](auto x) { return -x; }, self);
}

Work Reciprocal(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return decltype(x)(1) / x; }, self);
}

Work Addcmul(const Tensor& self, const Tensor& first, const Tensor& second, const Scalar& value,
             const Tensor& out) {
  auto function = [](auto x, auto a, auto b, auto scale) { return x + scale * a * b; };
  DType dtype = result_type({self, first, second});
  return map<kReal>(out, function, self, first, second, value.as(dtype));
}

Work Lerp(const Tensor& self, const Tensor& end, const Tensor& weight, const Tensor& out) {
  check_same_dtype(self, end, weight, out);
  return map<kFloat>(out, interpolate, self, end, weight);
}

Work Lerps(const Tensor& self, const Tensor& end, const Scalar& weight, const Tensor& out) {
  check_same_dtype(self, end);
  return map<kFloat>(out, interpolate, self, end, weight.real());
}

Work Complex(const Tensor& real, const Tensor& imag, const Tensor& out) {
  require(is_complex(out.dtype), "the output must be complex, not ", out.dtype);
  check_dtype(real, real_type(out.dtype));
  check_same_dtype(real, imag);
  auto pair = [](float x, float y) { return std::array{x, y}; };
  if (all_complex64(out)) return map_parts(out, pair, real, imag);
  return map_in<kDouble>(
      DType::Float64, {out}, [](auto x, auto y) { return ComplexDouble(x, y); }, real, imag);
}

}  // namespace emu::ops
