// Exponentials, logarithms, roots and powers with a fixed exponent.
#include "emulator/engine/exponential.h"

#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

template <class T>
T logarithm_to_base_2(T x) {
  if constexpr (kIsComplex<T>) {
    return std::log(x) / M_LN2;
  } else {
    return std::log2(x);
  }
}

template <class T>
T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    T result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
    return result;
  } else if constexpr (kIsComplex<T>) {
    return exponent == T(0) ? T(1) : std::pow(base, exponent);
  } else {
    return std::pow(base, exponent);
  }
}

void check_representable(const Scalar& value, DType dtype) {
  double magnitude = std::abs(value.real());
  double limit = std::ldexp(1, 8 * size_of(dtype) - (dtype != DType::UInt8));
  if (!is_integral(dtype)) {
    limit = dtype == DType::Float16 ? 65505 : size_of(real_type(dtype)) < 8 ? 0x1p128 : INFINITY;
  }
  require(magnitude < limit || !std::isfinite(magnitude), "the exponent overflows ", dtype);
}

}  // namespace

Work Exp(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return exponential(x); }, self);
}

Work Expm1(const Tensor& self, const Tensor& out) {
  return map<kFloat>(out, [](float x) { return exponential_minus_one(x); }, self);
}

Work Log(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::log(x); }, self);
}

Work Log2(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return logarithm_to_base_2(x); }, self);
}

Work Log10(const Tensor& self, const Tensor& out) {
  check_dtype(out, (kFloats | kComplexes).has(self.dtype) ? self.dtype : DType::Float32);
  return map<kInexact>(out, [](auto x) { return std::log10(x); }, self);
}

Work Log1p(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::log1p(x); }, self);
}

Work Sqrt(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return std::sqrt(x); }, self);
}

Work Rsqrt(const Tensor& self, const Tensor& out) {
  return map<kInexact>(out, [](auto x) { return decltype(x)(1) / std::sqrt(x); }, self);
}

Work PowTensorScalar(const Tensor& self, const Scalar& exponent, const Tensor& out) {
  DType dtype = result_type({self, exponent});
  require(dtype != DType::Bool, "the base and the exponent are both bool");
  require(!is_integral(dtype) || exponent.integer() >= 0, "an integer has a negative exponent");
  check_representable(exponent, dtype);
  check_can_cast(dtype, out);
  // CANN has a kernel of its own for each of these exponents.
  if (is_floating(dtype)) {
    auto with = [&](auto function) { return map_in<kFloating>(dtype, {out}, function, self); };
    double n = exponent.real();
    if (n == 1) return with([](auto x) { return x; });
    if (n == 2) return with([](auto x) { return x * x; });
    if (n == 3) return with([](auto x) { return x * x * x; });
    if (n == -1) return with([](auto x) { return 1 / x; });
    if (n == -2) return with([](auto x) { return 1 / (x * x); });
    if (n == 0.5) return with([](auto x) { return std::sqrt(x); });
    if (n == -0.5) return with([](auto x) { return 1 / std::sqrt(x); });
  }
  return map_in<kAny>(dtype, {out}, [](auto x, auto n) { return power(x, n); }, self, exponent);
}

}  // namespace emu::ops
