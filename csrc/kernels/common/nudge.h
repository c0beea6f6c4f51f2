// Turns an operator's inclusive comparison with a host number into a strict one, or the reverse.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "cann/types/dtype.h"

namespace npu {

// `bound` moved up (direction 1) or down (-1) so that no value of a float32 or half `dtype` is
// equal to it or passed over. For a half type the step is most of the gap to the next value, so
// that it survives an operator's rounding of the number to that type.
inline double nudged(double bound, int direction, cann::DType dtype) {
  if (!std::isfinite(bound)) return bound;
  // The chip may flush subnormal float32 to zero.
  float next =
      bound == 0 ? direction * FLT_MIN : std::nextafter(float(bound), direction * INFINITY);
  if (!cann::is_half(dtype)) return next;
  int exponent = std::ilogb(next);
  double gap =
      std::ldexp(1, dtype == cann::DType::Float16 ? std::max(exponent, -14) - 10 : exponent - 7);
  if (std::fmod(bound, gap) != 0) return bound;
  return bound + direction * std::max<double>(0.75 * gap, FLT_MIN);
}

}  // namespace npu
