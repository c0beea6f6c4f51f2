#include "kernels/common/special.h"

#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// 1 + r(1) z (1 + r(2) z (... r(terms) z)), at one launch for each term.
template <class Ratio>
Tensor series(const Tensor& z, int64_t terms, Ratio ratio) {
  Tensor one = full({}, 1, z.dtype), sum = one;
  for (int64_t k = terms; k > 0; --k)
    sum = aclnn::Addcmul(one, z, sum, ratio(k), Out::reusing(sum));
  return sum;
}

// Hurwitz's zeta function for q > 0: its first terms, and the Euler-Maclaurin formula for the rest.
Tensor zeta(double s, const Tensor& q) {
  static constexpr double kBernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                          5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};
  bool wide = q.dtype == DType::Float64;
  int first_terms = wide ? 12 : 6;
  Tensor rest = q + first_terms, z = aclnn::Reciprocal(rest), square = z * z;
  Tensor corrections = series(square, wide ? 7 : 4, [&](int64_t k) {
    return kBernoulli[k] / kBernoulli[k - 1] * (s + 2 * k - 1) * (s + 2 * k) /
           ((2 * k + 1) * (2 * k + 2));
  });
  Tensor sum = aclnn::Addcmul(z * 0.5 + 1 / (s - 1), square, corrections, s / 12) *
               aclnn::PowTensorScalar(rest, 1 - s);
  for (int k = first_terms - 1; k >= 0; --k) sum = sum + aclnn::PowTensorScalar(k ? q + k : q, -s);
  return sum;
}

// A derivative of pi cot(pi x). Each is a polynomial in the cotangent, either odd or even.
Tensor cotangent_derivative(const Tensor& x, int64_t order) {
  std::vector<double> polynomial = {0, M_PI};
  for (int64_t step = 0; step < order; ++step) {
    std::vector<double> next(polynomial.size() + 1);
    for (size_t power = 1; power < polynomial.size(); ++power) {
      next[power - 1] -= M_PI * power * polynomial[power];
      next[power + 1] -= M_PI * power * polynomial[power];
    }
    polynomial = std::move(next);
  }
  Tensor cotangent = aclnn::Reciprocal(aclnn::Tan((x - aclnn::Round(x)) * M_PI));
  int64_t lowest = (order + 1) % 2;
  Tensor sum = series(cotangent * cotangent, (order + 1) / 2, [&](int64_t k) {
    return polynomial[lowest + 2 * k] / polynomial[lowest + 2 * k - 2];
  });
  return (lowest ? sum * cotangent : sum) * polynomial[lowest];
}

}  // namespace

Tensor polygamma(const Tensor& x, int64_t order) {
  require(order >= 0, "the order must not be negative, but is ", order);
  if (order == 0) return aclnn::Digamma(x);
  double factorial = std::tgamma(order + 1.0);
  Tensor reflected = x < 0;
  Tensor size = zeta(order + 1.0, aclnn::SWhere(reflected, 1 - x, x)) * factorial;
  return aclnn::SWhere(reflected, -(size + cotangent_derivative(x, order)),
                       order % 2 ? size : -size);
}

// The power series has only positive terms, and the asymptotic one is good to exp(-2|x|).
Tensor scaled_bessel(const Tensor& x, int order) {
  bool wide = x.dtype == DType::Float64;
  Tensor size = aclnn::Abs(x), inverse = aclnn::Reciprocal(size);
  Tensor near = series(x * x, wide ? 34 : 16, [&](int64_t k) { return 0.25 / (k * (k + order)); });
  Tensor far = series(inverse, wide ? 24 : 9, [&](int64_t k) {
    return ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8.0 * k);
  });
  near = near * aclnn::Exp(-size);
  far = far * aclnn::Sqrt(inverse * (0.5 / M_PI));
  if (order == 1) {
    near = near * x * 0.5;
    far = far * aclnn::Sign(x);
  }
  return aclnn::SWhere(size < (wide ? 20 : 9), near, far);
}

}  // namespace npu
