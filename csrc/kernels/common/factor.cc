#include "kernels/common/factor.h"

#include <cmath>

namespace npu {

Factor Factor::first_of_each(const Tensors& xs) {
  Tensors firsts;
  for (const Tensor& x : xs) firsts.push_back(x.narrow(0, 0, 1));
  if (xs.size() == 1) return {1, firsts[0]};
  return {1, aclnn::Cat(firsts, 0, empty({int64_t(xs.size())}, xs[0].dtype))};
}

Tensor Factor::tensor(DType dtype) const {
  if (!vector) return full({1}, number, dtype);
  return number == 1 ? vector : aclnn::Muls(vector, number);
}

Factor operator-(const Factor& a) { return {-a.number, a.vector}; }

Factor operator-(double a, const Factor& b) {
  return b.vector ? Factor(1, aclnn::Rsubs(b.vector, a, b.number)) : Factor(a - b.number);
}

Factor operator-(const Factor& a, double b) {
  return a.vector ? Factor(1, aclnn::Subs(a.tensor(a.vector.dtype), b, 1)) : Factor(a.number - b);
}

Factor operator*(const Factor& a, const Factor& b) {
  if (a.vector && b.vector) return {a.number * b.number, aclnn::Mul(a.vector, b.vector)};
  return {a.number * b.number, a.vector ? a.vector : b.vector};
}

Factor operator/(const Factor& a, const Factor& b) {
  if (!b.vector) return {a.number / b.number, a.vector};
  return {a.number / b.number,
          a.vector ? aclnn::Div(a.vector, b.vector) : aclnn::Reciprocal(b.vector)};
}

Factor square_root(const Factor& a) {
  return a.vector ? Factor(1, aclnn::Sqrt(a.tensor(a.vector.dtype))) : Factor(std::sqrt(a.number));
}

}  // namespace npu
