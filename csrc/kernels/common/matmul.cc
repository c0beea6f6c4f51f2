#include "kernels/common/matmul.h"

#include <cfloat>
#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

constexpr int8_t kKeepDType = 0;
constexpr int64_t kMaxRank = 6;
constexpr int64_t kMaxTerms = 1 << 22;

Ints batch_of(const Tensor& a, const Tensor& b) {
  return broadcast_shapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
}

Ints product_shape(const Tensor& a, const Tensor& b) {
  require(a.size(-1) == b.size(-2), "cannot multiply shapes ", a.shape, " and ", b.shape);
  return batch_of(a, b) + Ints{a.size(-2), b.size(-1)};
}

Tensor broadcast_batch(const Tensor& x, const Ints& batch) {
  return x.expand(batch + x.shape.slice(-2));
}

Tensor flatten_batch(const Tensor& x, const Ints& batch) {
  return broadcast_batch(x, batch).reshape(Ints{batch.product()} + x.shape.slice(-2));
}

// Sums rows [..., m, k, 1] times columns [..., 1, k, n] into [..., m, 1, n]. With too many terms,
// it halves the result's outermost axis, which keeps each block contiguous.
void sum_products(const Tensor& rows, const Tensor& columns, const Tensor& result) {
  if (result.numel() == 1 || result.numel() <= kMaxTerms / rows.size(-2)) {
    aclnn::ReduceSum(rows * columns, {result.rank() - 2}, true, result.dtype, result);
    return;
  }
  int64_t axis = -result.rank();
  while (result.size(axis) == 1) ++axis;
  int64_t extent = result.size(axis), half = extent / 2;
  for (auto [start, length] : {std::pair<int64_t, int64_t>{0, half}, {half, extent - half}}) {
    auto block = [axis, start = start, length = length](const Tensor& x) {
      return x.rank() < -axis || x.size(axis) == 1 ? x : x.narrow(axis, start, length);
    };
    sum_products(block(rows), block(columns), block(result));
  }
}

// (Re a) b + i (Im a) b, with both terms from one real product.
void multiply_by_parts(const Tensor& a, const Tensor& b, const Tensor& result) {
  Tensor parts = transposed(a.reinterpret(DType::Float32)).reshape(a.shape.with(-2, -1));
  Tensor terms = empty(result.shape.with(-2, parts.size(-2)), result.dtype);
  matmul(parts, as_pairs(contiguous(b)), as_pairs(terms));
  terms = terms.view(result.shape.slice(0, -1) + Ints{2, result.size(-1)});
  aclnn::Add(terms.select(-2, 0), terms.select(-2, 1), Scalar::complex(0, 1), result);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const Out& out) {
  require(a.rank() > 0 && b.rank() > 0, "matmul does not take 0-d tensors");
  DType dtype = promote(a.dtype, b.dtype);
  Tensor left = cast(a.rank() == 1 ? a.unsqueeze(0) : a, dtype);
  Tensor right = cast(b.rank() == 1 ? b.unsqueeze(1) : b, dtype);
  Ints full_shape = product_shape(left, right), shape = full_shape;
  if (a.rank() == 1) shape.erase(shape.size() - 2);
  if (b.rank() == 1) shape.erase(shape.size() - 1);
  Tensor result = out.chosen ? out.tensor : empty(shape, dtype);
  if (result.numel() == 0) return result;
  if (left.size(-1) == 0) return fill(result, 0);
  if (result.dtype != dtype) return copy(result, matmul(a, b).view(result.shape));
  if (full_shape.size() > kMaxRank) {
    Ints batch = full_shape.slice(0, -2);
    matmul(flatten_batch(left, batch), flatten_batch(right, batch), result);
  } else if (kFloats.has(dtype)) {
    aclnn::Matmul(left, right, result.view(full_shape), kKeepDType);
  } else if (dtype == DType::Complex64) {
    multiply_by_parts(left, right, result.view(full_shape));
  } else {
    sum_products(left.unsqueeze(-1), right.unsqueeze(-3), result.view(full_shape).unsqueeze(-2));
  }
  return result;
}

Tensor matmul_to(const Tensor& a, const Tensor& b, const Ints& shape) {
  Ints batch = batch_of(a, b);
  if (batch.product() == 1 || shape.slice(0, -2).product() != 1) return sum_to(matmul(a, b), shape);
  // The whole batch joins the contracted axis.
  Tensor left = as_rows(broadcast_batch(transposed(a), batch));
  return matmul(transposed(left), as_rows(broadcast_batch(b, batch))).view(shape);
}

Tensor addmm(const Tensor& addend, const Tensor& a, const Tensor& b, const Out& out, double beta,
             double alpha) {
  Ints shape = product_shape(a, b);
  Tensor result = out.chosen ? out.tensor : empty(shape, a.dtype);
  if (result.numel() == 0) return result;
  if (!addend || beta == 0) {
    return alpha == 1 ? matmul(a, b, result) : aclnn::Muls(matmul(a, b), alpha, result.view(shape));
  }
  require(broadcast_shapes(addend.shape, shape) == shape, "cannot add shape ", addend.shape,
          " to a product of shape ", shape);
  // CANN takes factors within float's epsilon of 0 for 0.
  bool tiny = std::min(std::abs(beta), std::abs(alpha)) <= FLT_EPSILON;
  bool on_cube = kFloats.has(a.dtype) && a.dtype == b.dtype && a.dtype == addend.dtype;
  if (tiny || !on_cube || a.size(-1) == 0) {
    aclnn::Add(addend * beta, matmul(a, b), alpha, result.view(shape));
  } else {
    Tensor self = addend.rank() ? addend : addend.unsqueeze(0);
    (shape.size() == 2 ? aclnn::Addmm : aclnn::Baddbmm)(self, a, b, beta, alpha, result.view(shape),
                                                        kKeepDType);
  }
  return result;
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return addmm(bias, as_rows(x), weight).view(x.shape.with(-1, weight.size(1)));
}

}  // namespace npu
