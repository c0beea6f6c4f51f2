#include "cann/types/dtype.h"

#include <utility>

namespace cann {

DType promote(DType a, DType b) {
  if (a == b || b == DType::Undefined) return a;
  if (a == DType::Undefined) return b;
  if (std::pair(kind_of(a), size_of(a)) < std::pair(kind_of(b), size_of(b))) std::swap(a, b);
  if (a == DType::Complex64 && b == DType::Float64) return DType::Complex128;
  if (kind_of(a) != kind_of(b) || size_of(a) != size_of(b)) return a;
  // Two types of one kind and size: the half types, or a signed and an unsigned integer.
  if (is_half(a)) return DType::Float32;
  return size_of(a) == 1 ? DType::Int16 : size_of(a) == 2 ? DType::Int32 : DType::Int64;
}

const char* name_of(DType dtype) {
  switch (dtype) {
    case DType::Bool: return "bool";
    case DType::Int8: return "int8";
    case DType::Int16: return "int16";
    case DType::Int32: return "int32";
    case DType::Int64: return "int64";
    case DType::UInt8: return "uint8";
    case DType::UInt16: return "uint16";
    case DType::UInt32: return "uint32";
    case DType::UInt64: return "uint64";
    case DType::Float16: return "float16";
    case DType::BFloat16: return "bfloat16";
    case DType::Float32: return "float32";
    case DType::Float64: return "float64";
    case DType::Complex64: return "complex64";
    case DType::Complex128: return "complex128";
    default: return "undefined";
  }
}

}  // namespace cann
