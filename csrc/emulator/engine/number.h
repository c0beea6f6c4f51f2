// Host numbers as the chip sees them.
#pragma once

#include "cann/types/scalar.h"
#include "emulator/opbase/element.h"

namespace emu {

// CANN turns most numbers into a tensor of the type that it computes in, which rounds them.
inline Scalar rounded(const Scalar& value, DType dtype) {
  if (is_complex(value.dtype())) return value;
  switch (dtype) {
    case DType::Float16: return float(Half(float(value.real())));
    case DType::BFloat16: return float(BFloat(float(value.real())));
    case DType::Float32: return float(value.real());
    default: return value;
  }
}

}  // namespace emu
