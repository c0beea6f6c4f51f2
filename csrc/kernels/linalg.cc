// Inverses, determinants, solvers and factorisations, and their gradients.
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/join.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

void check_square(const Tensor& x) {
  require(x.rank() >= 2 && x.size(-1) == x.size(-2), "expected square matrices, not ", x.shape);
}

Tensor diagonal_of(const Tensor& x) { return x.diagonal(0, -2, -1); }
// A number for each matrix, shaped to scale it.
Tensor per_matrix(const Tensor& x) { return x.unsqueeze(x.rank()).unsqueeze(x.rank()); }

Tensor identity_like(const Tensor& x) {
  Tensor result = zeros(x.shape.slice(-2), x.dtype);
  fill(diagonal_of(result), 1);
  return result;
}

Tensor inverted(const Tensor& x) {
  check_square(x);
  return aclnn::Inverse(widen(x));
}

Tensor through_inverse(const Tensor& inverse, const Tensor& dout) {
  Tensor factor = adjoint(widen(inverse));
  return -matmul(matmul(factor, dout), factor);
}

void inverse(const Tensor& x, Output out) { out.assign(inverted(x)); }

void inverse_grad(const Tensor& out, const Tensor& dout, Output dx) {
  dx.assign(through_inverse(out, dout));
}

// For n >= 1, by squaring.
Tensor power(const Tensor& x, int64_t n) {
  return n == 1 ? x : n % 2 ? matmul(power(x, n - 1), x) : power(matmul(x, x), n / 2);
}

Tensor through_power(const Tensor& x, int64_t n, const Tensor& dout) {
  if (n == 1) return dout;
  if (n % 2) {
    return through_power(x, n - 1, matmul(dout, adjoint(x))) +
           matmul(adjoint(power(x, n - 1)), dout);
  }
  Tensor dsquare = through_power(matmul(x, x), n / 2, dout);
  return matmul(dsquare, adjoint(x)) + matmul(adjoint(x), dsquare);
}

void matrix_power(const Tensor& x, int64_t n, Output out) {
  check_square(x);
  out.assign(n == 0 ? identity_like(x) : power(n > 0 ? widen(x) : inverted(x), std::abs(n)));
}

void matrix_power_grad(const Tensor& x, const Tensor&, const Tensor& dout, int64_t n, Output dx) {
  if (n == 0) return void(fill(dx.alloc(), 0));
  if (n > 0) return dx.assign(through_power(widen(x), n, dout));
  Tensor base = inverted(x);
  dx.assign(through_inverse(base, through_power(base, -n, dout)));
}

// The signs of the determinants, then the logarithms of their magnitudes, along a new first axis.
Tensor sign_and_log(const Tensor& x) {
  check_square(x);
  Tensor wide = widen(x), both = empty(Ints{2} + x.shape.slice(0, -2), wide.dtype);
  if (x.numel() == 0) {
    fill(both.select(0, 0), 1);
    fill(both.select(0, 1), 0);
  } else {
    aclnn::Slogdet(wide, both.select(0, 0), both.select(0, 1));
  }
  return both;
}

void slogdet(const Tensor& x, Output out) {
  Tensor both = sign_and_log(x);
  out.resize(both.shape).assign(both);
}

void determinant(const Tensor& x, Output out) {
  Tensor both = sign_and_log(x);
  out.assign(both.select(0, 0) * aclnn::Exp(both.select(0, 1)));
}

// factor * inverse(x)^T. aclnnInverse may fail on a singular matrix, so the identity stands in.
Tensor scaled_inverse(const Tensor& x, const Tensor& singular, const Tensor& factor) {
  Tensor regular = aclnn::SWhere(per_matrix(singular), identity_like(x), x);
  return transposed(inverted(regular)) * per_matrix(factor);
}

// As on Paddle's CPU, zero for a singular matrix.
void determinant_grad(const Tensor& x, const Tensor& out, const Tensor& dout, Output dx) {
  dx.assign(scaled_inverse(x, out == 0, widen(out) * dout));
}

void slogdet_v2(const Tensor& x, Output sign, Output log) {
  Tensor both = sign_and_log(x);
  sign.assign(both.select(0, 0));
  log.assign(both.select(0, 1));
}

void slogdet_v2_grad(const Tensor& x, const Tensor& sign, const Tensor&, const Tensor&,
                     const Tensor& dlog, Output dx) {
  Tensor singular = sign == 0;
  dx.assign(scaled_inverse(x, singular, masked_fill(dlog, singular, NAN)));
}

void slogdet_grad(const Tensor& x, const Tensor& out, const Tensor& dout, Output dx) {
  slogdet_v2_grad(x, out.select(0, 0), {}, {}, dout.select(0, 1), dx);
}

// The solution of a x = b, reading one triangle of a.
Tensor substituted(const Tensor& a, const Tensor& b, bool upper, bool transpose) {
  check_square(a);
  Tensor left = widen(a);
  Ints batch = broadcast_shapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
  Tensor x = empty(batch + b.shape.slice(-2), left.dtype);
  if (x.numel() == 0) return x;
  return aclnn::TriangularSolve(widen(b), left, upper, transpose, false, x,
                                empty(batch + a.shape.slice(-2), left.dtype));
}

// aclnn's own option takes only float32, and lets NaN through from the diagonal.
Tensor with_unit_diagonal(const Tensor& a, bool wanted) {
  if (!wanted) return a;
  Tensor result = clone(a);
  fill(diagonal_of(result), 1);
  return result;
}

Tensor triangle(const Tensor& x, bool upper, int64_t gap = 0) {
  return upper ? aclnn::Triu(x, gap) : aclnn::Tril(x, -gap);
}

Tensor mirrored_lower(const Tensor& x) {
  return triangle(x, false) + transposed(triangle(x, false, 1));
}

void triangular_solve(const Tensor& a, const Tensor& b, bool upper, bool transpose, bool unit,
                      Output out) {
  out.assign(substituted(with_unit_diagonal(a, unit), b, upper, transpose));
}

void triangular_solve_grad(const Tensor& a, const Tensor& b, const Tensor& x, const Tensor& dout,
                           bool upper, bool transpose, bool unit, Output da, Output db) {
  Tensor dright = substituted(with_unit_diagonal(a, unit), dout, upper, !transpose);
  if (da) {
    Tensor full = transpose ? matmul_to(x, transposed(dright), a.shape)
                            : matmul_to(dright, transposed(x), a.shape);
    da.assign(-triangle(full, upper, unit));
  }
  if (db) db.assign(sum_to(dright, b.shape));
}

// aclnn has no general solver. One step of refinement makes up for going through the inverse.
Tensor solved(const Tensor& a, const Tensor& b) {
  Tensor inverse = inverted(a), x = matmul(inverse, b);
  return x + matmul(inverse, b - matmul(a, x));
}

void solve(const Tensor& a, const Tensor& b, Output out) {
  out.assign(solved(a, b.rank() == 1 ? b.unsqueeze(1) : b));
}

void solve_grad(const Tensor& a, const Tensor& b, const Tensor& x, const Tensor& dout, Output da,
                Output db) {
  auto columns = [&](const Tensor& y) { return b.rank() == 1 ? y.unsqueeze(y.rank()) : y; };
  Tensor dright = solved(transposed(a), columns(dout));
  if (da) da.assign(-matmul_to(dright, transposed(columns(x)), a.shape));
  if (db) db.assign(sum_to(dright, columns(b).shape));
}

void cholesky(const Tensor& x, bool upper, Output out) {
  check_square(x);
  out.assign(aclnn::LinalgCholesky(widen(x), upper));
}

// Murray, "Differentiation of the Cholesky decomposition", 2016.
void cholesky_grad(const Tensor& out, const Tensor& dout, bool upper, Output dx) {
  Tensor lower = widen(upper ? transposed(out) : out);
  Tensor middle = matmul(transposed(lower), upper ? transposed(dout) : dout);
  middle = mirrored_lower(middle) * 0.5;
  dx.assign(substituted(lower, transposed(substituted(lower, middle, false, true)), false, true));
}

Tensor solved_by_factor(const Tensor& factor, const Tensor& b, bool upper) {
  return substituted(factor, substituted(factor, b, upper, upper), upper, !upper);
}

void cholesky_solve(const Tensor& b, const Tensor& factor, bool upper, Output out) {
  out.assign(solved_by_factor(factor, b, upper));
}

void cholesky_solve_grad(const Tensor& b, const Tensor& factor, const Tensor& x, const Tensor& dout,
                         bool upper, Output db, Output dfactor) {
  Tensor dright = solved_by_factor(factor, dout, upper);
  if (dfactor) {
    Tensor outer = matmul_to(dright, transposed(x), factor.shape), used = triangle(factor, upper);
    outer = outer + transposed(outer);
    dfactor.assign(-triangle(upper ? matmul(used, outer) : matmul(outer, used), upper));
  }
  if (db) db.assign(sum_to(dright, b.shape));
}

void qr(const Tensor& x, const std::string& mode, Output q, Output r) {
  if (x.numel() == 0) fall_back("aclnnLinalgQr leaves Q unset for an empty matrix");
  int64_t number = mode == "reduced" ? 0 : mode == "complete" ? 1 : 2;
  Tensor basis = q.alloc();
  aclnn::LinalgQr(x, number, number == 2 ? empty({0}, x.dtype) : basis, r);
}

// For a square r.
Tensor through_qr(const Tensor& q, const Tensor& r, const Tensor& dq, const Tensor& dr) {
  Tensor middle = mirrored_lower(matmul(r, transposed(dr)) - matmul(transposed(dq), q));
  return transposed(substituted(r, transposed(dq + matmul(q, middle)), true, false));
}

void qr_grad(const Tensor& x, const Tensor& q, const Tensor& r, const Tensor& dq_given,
             const Tensor& dr_given, const std::string& mode, Output dx) {
  int64_t rows = x.size(-2), columns = x.size(-1);
  require(mode == "reduced" || (mode == "complete" && rows <= columns), "qr of shape ", x.shape,
          " has no gradient in mode ", mode);
  auto or_zero = [](const Tensor& dy, const Tensor& y) {
    return widen(dy ? dy : zeros(y.shape, y.dtype));
  };
  Tensor dq = or_zero(dq_given, q), dr = or_zero(dr_given, r);
  if (rows >= columns) return dx.assign(through_qr(widen(q), widen(r), dq, dr));
  // The columns beyond the square are q^T times x's.
  Tensor drest = dr.slice(-1, rows, columns);
  dq = dq + matmul(x.slice(-1, rows, columns), transposed(drest));
  Tensor dsquare = through_qr(widen(q), widen(r).narrow(-1, 0, rows), dq, dr.narrow(-1, 0, rows));
  dx.assign(join({dsquare, matmul(q, drest)}, x.rank() - 1));
}

}  // namespace

// aclnnInverse lacks float64.
NPU_KERNEL(inverse, inverse, kFloats);
NPU_KERNEL(inverse_grad, inverse_grad, kMatmulTypes);
NPU_KERNEL(matrix_power, matrix_power, kAllFloats);
NPU_KERNEL(matrix_power_grad, matrix_power_grad, kAllFloats);
NPU_KERNEL(determinant, determinant, kAllFloats);
NPU_KERNEL(determinant_grad, determinant_grad, kFloats);
NPU_KERNEL(slogdet, slogdet, kAllFloats);
NPU_KERNEL(slogdet_grad, slogdet_grad, kFloats);
NPU_KERNEL(slogdet_v2, slogdet_v2, kAllFloats);
NPU_KERNEL(slogdet_v2_grad, slogdet_v2_grad, kFloats);
NPU_KERNEL(triangular_solve, triangular_solve, kAllFloats);
NPU_KERNEL(triangular_solve_grad, triangular_solve_grad, kAllFloats);
NPU_KERNEL(solve, solve, kFloats);
NPU_KERNEL(solve_grad, solve_grad, kFloats);
NPU_KERNEL(cholesky, cholesky, kFloats);
NPU_KERNEL(cholesky_grad, cholesky_grad, kAllFloats);
NPU_KERNEL(cholesky_solve, cholesky_solve, kAllFloats);
NPU_KERNEL(cholesky_solve_grad, cholesky_solve_grad, kAllFloats);
NPU_KERNEL(qr, qr, kAllFloats);
NPU_KERNEL(qr_grad, qr_grad, kAllFloats);

}  // namespace npu
