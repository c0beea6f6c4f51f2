// Matrix products.
#include <cfloat>

#include "emulator/engine/gemm.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

void check_operands(const Tensor& a, const Tensor& b, const Tensor& out, int64_t cube_math_type) {
  check_same_dtype(a, b, out);
  require(cube_math_type == 0, "only cubeMathType 0 is emulated");
}

Ints product_shape(const Tensor& a, const Tensor& b) {
  require(a.size(-1) == b.size(-2), "the k axes of ", a.shape, " and ", b.shape, " differ");
  Ints batch = broadcast_shapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
  return batch + Ints{a.size(-2), b.size(-1)};
}

// out = beta * self + alpha * a b. CANN takes a beta within float's epsilon of 0 for 0, and then
// does not read self.
Work add_product(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
                 const Scalar& alpha, const Tensor& out, int64_t cube_math_type) {
  check_operands(a, b, out, cube_math_type);
  check_same_dtype(a, self);
  check_shape(out, product_shape(a, b));
  check_shape(out, broadcast_shapes(self.shape, out.shape));
  return [=] {
    Written<float> result(out);
    const Tensor& sum = result.tensor();
    if (beta.real() == 1 && alpha.real() == 1) {
      copy(sum, self);
      return gemm(a, b, sum, true);
    }
    Tensor product = scratch(out.shape, DType::Float32);
    gemm(a, b, product);
    Source addend = std::abs(beta.real()) <= FLT_EPSILON ? Source(0.0) : Source(self);
    auto combine = [](auto x, auto p, auto y, auto q) { return x * p + y * q; };
    map_in<kFloat>(DType::Float32, {sum}, combine, addend, beta, product, alpha)();
  };
}

}  // namespace

Work Matmul(const Tensor& self, const Tensor& mat2, const Tensor& out, int64_t cube_math_type) {
  check_operands(self, mat2, out, cube_math_type);
  Tensor a = self.rank() == 1 ? self.unsqueeze(0) : self;
  Tensor b = mat2.rank() == 1 ? mat2.unsqueeze(1) : mat2;
  Ints shape = product_shape(a, b), expected = shape;
  if (self.rank() == 1) expected.erase(expected.size() - 2);
  if (mat2.rank() == 1) expected.erase(expected.size() - 1);
  check_shape(out, expected.empty() ? Ints{1} : expected);
  return [=] {
    Written<float> result(out);
    gemm(a, b, result.tensor().view(shape));
  };
}

Work Addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, const Scalar& beta,
           const Scalar& alpha, const Tensor& out, int64_t cube_math_type) {
  return add_product(self, mat1, mat2, beta, alpha, out, cube_math_type);
}

Work Baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
             const Scalar& alpha, const Tensor& out, int64_t cube_math_type) {
  require((self.numel() == 0) == (out.numel() == 0), "only one of self and the product is empty");
  return add_product(self, batch1, batch2, beta, alpha, out, cube_math_type);
}

}  // namespace emu::ops
