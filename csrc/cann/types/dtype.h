#pragma once

#include <cstdint>
#include <initializer_list>

#include "cann/acl.h"

namespace cann {

enum class DType : int8_t {
  Undefined = ACL_DT_UNDEFINED,
  Bool = ACL_BOOL,
  Int8 = ACL_INT8,
  Int16 = ACL_INT16,
  Int32 = ACL_INT32,
  Int64 = ACL_INT64,
  UInt8 = ACL_UINT8,
  UInt16 = ACL_UINT16,
  UInt32 = ACL_UINT32,
  UInt64 = ACL_UINT64,
  Float16 = ACL_FLOAT16,
  BFloat16 = ACL_BF16,
  Float32 = ACL_FLOAT,
  Float64 = ACL_DOUBLE,
  Complex64 = ACL_COMPLEX64,
  Complex128 = ACL_COMPLEX128,
};

// A set of dtypes.
struct DTypes {
  constexpr DTypes() = default;
  constexpr DTypes(DType dtype) : bits(dtype == DType::Undefined ? 0 : 1u << int(dtype)) {}
  constexpr explicit DTypes(uint32_t set) : bits(set) {}
  constexpr bool has(DType dtype) const { return bits & DTypes(dtype).bits; }
  uint32_t bits = 0;
};
constexpr DTypes operator|(DTypes a, DTypes b) { return DTypes(a.bits | b.bits); }
constexpr DTypes operator|(DType a, DType b) { return DTypes(a) | DTypes(b); }
constexpr DTypes operator-(DTypes a, DTypes b) { return DTypes(a.bits & ~b.bits); }

constexpr DTypes kHalves = DType::Float16 | DType::BFloat16;
// The floating types that Ascend's AI cores compute in.
constexpr DTypes kFloats = kHalves | DType::Float32;
constexpr DTypes kAllFloats = kFloats | DType::Float64;
constexpr DTypes kComplexes = DType::Complex64 | DType::Complex128;
constexpr DTypes kIntegers =
    DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 | DType::UInt8;
constexpr DTypes kWideUnsigned = DType::UInt16 | DType::UInt32 | DType::UInt64;
constexpr DTypes kReals = kAllFloats | kIntegers | DType::Bool;
constexpr DTypes kAllTypes = kReals | kComplexes;

// Ordered as in type promotion.
enum class Kind { Bool, Integer, Floating, Complex };

constexpr Kind kind_of(DType dtype) {
  return dtype == DType::Bool    ? Kind::Bool
         : kAllFloats.has(dtype) ? Kind::Floating
         : kComplexes.has(dtype) ? Kind::Complex
                                 : Kind::Integer;
}
constexpr bool is_half(DType dtype) { return kHalves.has(dtype); }
constexpr bool is_floating(DType dtype) { return kAllFloats.has(dtype); }
constexpr bool is_complex(DType dtype) { return kComplexes.has(dtype); }
// Integers and bool.
constexpr bool is_integral(DType dtype) { return kind_of(dtype) <= Kind::Integer; }

constexpr int64_t size_of(DType dtype) {
  return (DType::Float32 | DType::Int32 | DType::UInt32).has(dtype) ? 4
         : (kHalves | DType::Int16 | DType::UInt16).has(dtype)      ? 2
         : (DType::Bool | DType::Int8 | DType::UInt8).has(dtype)    ? 1
         : dtype == DType::Complex128                               ? 16
                                                                    : 8;
}

// The type of a complex number's parts; any other type is its own.
constexpr DType real_type(DType dtype) {
  return dtype == DType::Complex64    ? DType::Float32
         : dtype == DType::Complex128 ? DType::Float64
                                      : dtype;
}

// CANN's promotion of two tensors' types, which ignores their ranks. Undefined is neutral.
DType promote(DType a, DType b);
const char* name_of(DType dtype);

}  // namespace cann
