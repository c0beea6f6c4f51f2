// Views of a tensor's bits.
#pragma once

#include "launch/kernel.h"

namespace npu {

inline Tensor reinterpret(const Tensor& x, DType dtype) { return x.reinterpret(dtype); }

// The bits of floats as signed integers, which are negative where the sign bit is set.
inline Tensor bits_of(const Tensor& x) {
  if (!is_floating(x.dtype)) return x;
  int64_t bytes = size_of(x.dtype);
  return x.reinterpret(bytes == 2 ? DType::Int16 : bytes == 4 ? DType::Int32 : DType::Int64);
}

}  // namespace npu
