// The C++ type that stores each dtype.
#pragma once

#include <complex>

#include "cann/types/error.h"
#include "cann/types/half.h"

namespace emu {

using namespace cann;

using ComplexDouble = std::complex<double>;

template <class T>
constexpr bool kIsComplex =
    std::is_same_v<T, ComplexDouble> || std::is_same_v<T, std::complex<float>>;

// Calls `use` with a value of the type that stores `dtype`.
template <class Use>
auto with_element_type(DType dtype, Use use) {
  switch (dtype) {
    case DType::Bool: return use(bool());
    case DType::Int8: return use(int8_t());
    case DType::Int16: return use(int16_t());
    case DType::Int32: return use(int32_t());
    case DType::Int64: return use(int64_t());
    case DType::UInt8: return use(uint8_t());
    case DType::UInt16: return use(uint16_t());
    case DType::UInt32: return use(uint32_t());
    case DType::UInt64: return use(uint64_t());
    case DType::Float16: return use(Half());
    case DType::BFloat16: return use(BFloat());
    case DType::Float32: return use(float());
    case DType::Float64: return use(double());
    case DType::Complex64: return use(std::complex<float>());
    case DType::Complex128: return use(ComplexDouble());
    default: fail("unknown dtype ", int(dtype));
  }
}

// The dtype of each type that operators compute in, and of bool.
template <class T>
constexpr DType kDTypeOf = std::is_same_v<T, float>           ? DType::Float32
                           : std::is_same_v<T, double>        ? DType::Float64
                           : std::is_same_v<T, int64_t>       ? DType::Int64
                           : std::is_same_v<T, bool>          ? DType::Bool
                           : std::is_same_v<T, ComplexDouble> ? DType::Complex128
                                                              : DType::Undefined;

}  // namespace emu
