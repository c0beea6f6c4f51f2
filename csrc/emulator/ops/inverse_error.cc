// The inverse of the error function.
#include "emulator/engine/operator.h"
#include "emulator/engine/polynomial.h"

namespace emu::ops {
namespace {

// Giles, "Approximating the erfinv function" (2010).
float inverse_error_function(float x) {
  float w = -std::log((1 - x) * (1 + x));
  float centre =
      polynomial(w - 2.5f, 2.81022636e-08f, 3.43273939e-07f, -3.5233877e-06f, -4.39150654e-06f,
                 0.00021858087f, -0.00125372503f, -0.00417768164f, 0.246640727f, 1.50140941f);
  float tail = polynomial(std::sqrt(w) - 3, -0.000200214257f, 0.000100950558f, 0.00134934322f,
                          -0.00367342844f, 0.00573950773f, -0.0076224613f, 0.00943887047f,
                          1.00167406f, 2.83297682f);
  return x * (w < 5 ? centre : w == INFINITY ? w : tail);
}

}  // namespace

Work Erfinv(const Tensor& self, const Tensor& out) {
  return map<kFloat>(out, [](float x) { return inverse_error_function(x); }, self);
}

}  // namespace emu::ops
