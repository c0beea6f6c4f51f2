#pragma once

#include <cstdint>
#include <type_traits>

#include "cann/types/dtype.h"

namespace cann {

// A host number that keeps its kind, so that an int64 never passes through a double.
class Scalar {
 public:
  Scalar() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Scalar(T value) : real_(double(value)) {
    if constexpr (std::is_floating_point_v<T>) {
      dtype_ = DType::Float64;
    } else {
      dtype_ = std::is_same_v<T, bool> ? DType::Bool : DType::Int64;
      integer_ = int64_t(value);
    }
  }
  static Scalar complex(double real, double imag) {
    Scalar result(real);
    result.dtype_ = DType::Complex128;
    result.imag_ = imag;
    return result;
  }

  // False for an optional scalar that is absent.
  bool defined() const { return dtype_ != DType::Undefined; }
  // Bool, Int64, Float64 or Complex128.
  DType dtype() const { return dtype_; }
  double real() const { return real_; }
  double imag() const { return imag_; }
  // Truncates and saturates; NaN gives the lowest value.
  int64_t integer() const {
    if (is_integral(dtype_)) return integer_;
    return real_ >= 0x1p63 ? INT64_MAX : real_ > -0x1p63 ? int64_t(real_) : INT64_MIN;
  }
  // The value as the kind of number that a tensor of `dtype` holds.
  Scalar as(DType dtype) const {
    switch (kind_of(dtype)) {
      case Kind::Bool: return real_ != 0 || imag_ != 0;
      case Kind::Integer: return integer();
      case Kind::Floating: return real_;
      default: return complex(real_, imag_);
    }
  }

 private:
  DType dtype_ = DType::Undefined;
  int64_t integer_ = 0;
  double real_ = 0;
  double imag_ = 0;
};

}  // namespace cann
