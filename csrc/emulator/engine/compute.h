// Operators compute in one of four types: float (also for the half types), double, int64_t (for
// every integer type and bool) and ComplexDouble.
#pragma once

#include "emulator/opbase/element.h"
#include "emulator/opbase/tensor.h"

namespace emu {

// Which of those types an operator is compiled for.
enum Domain : unsigned {
  kFloat = 1,
  kDouble = 2,
  kInteger = 4,
  kComplex = 8,
  kFloating = kFloat | kDouble,
  kReal = kFloating | kInteger,
  kInexact = kFloating | kComplex,
  kAny = kReal | kComplex,
};

constexpr DType compute_type(DType dtype) {
  return is_integral(dtype)        ? DType::Int64
         : is_complex(dtype)       ? DType::Complex128
         : dtype == DType::Float64 ? DType::Float64
                                   : DType::Float32;
}

// Calls `use` with a zero of the type that `dtype` is computed in. Integers are computed in float
// where the domain has no kInteger.
template <unsigned kDomain, class Use>
auto with_compute_type(DType dtype, Use use) {
  DType type = compute_type(dtype);
  if constexpr (kDomain & kInteger) {
    if (type == DType::Int64) return use(int64_t());
  }
  if constexpr (kDomain & kFloat) {
    if (type == DType::Float32 || type == DType::Int64) return use(float());
  }
  if constexpr (kDomain & kDouble) {
    if (type == DType::Float64) return use(double());
  }
  if constexpr (kDomain & kComplex) {
    if (type == DType::Complex128) return use(ComplexDouble());
  }
  fail("the operator does not compute in ", dtype);
}

// Work that calls body(zero of the compute type).
template <unsigned kDomain, class Body>
Work typed(DType dtype, Body body) {
  return with_compute_type<kDomain>(dtype, [&](auto zero) -> Work { return [=] { body(zero); }; });
}

template <class T>
T value_as(const Scalar& value) {
  if constexpr (kIsComplex<T>) {
    return T(value.real(), value.imag());
  } else if constexpr (std::is_integral_v<T>) {
    return T(value.integer());
  } else {
    return T(value.real());
  }
}

}  // namespace emu
