#pragma once

namespace emu {

// By Horner's rule, from the highest power down.
template <class T, class... Coefficients>
T polynomial(T x, T highest, Coefficients... lower) {
  ((highest = highest * x + lower), ...);
  return highest;
}

}  // namespace emu
