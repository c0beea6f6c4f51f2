// The error and gamma functions.
#include "emulator/engine/exponential.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/polynomial.h"

namespace emu::ops {
namespace {

// A rational fit, within 4 ulp. libmvec's looks up tables, and takes three times as long.
float error_function(float x) {
  float z = x * x;
  float above = polynomial(z, -1.2799992e-08f, 4.6092728e-06f, 0.00037676032f, 0.0038386232f,
                           0.054244004f, 0.1851352f, 1.1283792f);
  float below =
      polynomial(z, 6.2399544e-05f, 0.0013015268f, 0.015430055f, 0.11387376f, 0.4974052f, 1.f);
  float size = std::abs(x) * above / below;
  return std::copysign((std::abs(x) > 3.92f) | (size > 1) ? 1.f : size, x);
}

double error_function(double x) { return std::erf(x); }

// The gamma functions step away from 0 by their recurrence, to where Stirling's series holds, and
// reflect negative numbers. Neither has a branch, so that loops over them vectorise.
constexpr int kSteps = 10;

// The distance from the nearest integer where x is reflected, and otherwise a half.
double reflected_offset(double x) { return x < 0 ? x - std::nearbyint(x) : 0.5; }

float log_gamma(float argument) {
  double x = argument, z = x < 0 ? 1 - x : x, product = 1;
  // A number this large needs no steps, and their product would overflow.
  double step = z < 1e9 ? 1 : 0;
#pragma GCC unroll kSteps
  for (int i = 0; i < kSteps; ++i) product *= z < 1e9 ? z + i : 1;
  double w = z + kSteps * step, r = 1 / w;
  double series = r * polynomial(r * r, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12);
  double stirling = (w - 0.5) * std::log(w) - w + 0.9189385332046727 + series;
  double sine = std::sin(M_PI * std::abs(reflected_offset(x)));
  double logarithm = stirling - std::log(product / (sine * (x < 0 ? M_1_PI : 1)));
  float result = x < 0 ? -logarithm : logarithm;
  return blend((argument == 1) | (argument == 2), 0, blend(std::isinf(argument), INFINITY, result));
}

double log_gamma(double x) {
  int sign;  // std::lgamma writes it to a global.
  return lgamma_r(x, &sign);
}

double digamma(double x) {
  double z = x < 0 ? 1 - x : x, steps = 0;
#pragma GCC unroll kSteps
  for (int i = kSteps - 1; i >= 0; --i) steps += 1 / (i ? z + i : z);
  double w = z + kSteps, r = 1 / (w * w);
  double series =
      r * polynomial(r, 1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12);
  double offset = reflected_offset(x), weight = offset == 0 ? NAN : x < 0 ? M_PI : 0;
  return std::log(w) - 0.5 / w - series - steps - weight / std::tan(M_PI * offset);
}

}  // namespace

Work Erf(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return error_function(x); }, self);
}

Work Lgamma(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloating>(out, [](auto x) { return log_gamma(x); }, self);
}

Work Digamma(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  return map<kFloating>(out, [](auto x) { return decltype(x)(digamma(x)); }, self);
}

}  // namespace emu::ops
