// Kernels on the diagonals and triangles of matrices.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

void diagonal(const Tensor& x, int64_t offset, int64_t a, int64_t b, Output out) {
  out.assign(x.diagonal(offset, a, b));
}

void diag_embed(const Tensor& x, int64_t offset, int64_t a, int64_t b, Output out) {
  copy(fill(out.alloc(), 0).diagonal(offset, a, b), x);
}

void diagonal_grad(const Tensor&, const Tensor& dout, int64_t offset, int64_t a, int64_t b,
                   Output dx) {
  diag_embed(dout, offset, a, b, dx);
}

void diag(const Tensor& x, int64_t offset, double padding, Output out) {
  if (x.rank() == 2) return diagonal(x, offset, 0, 1, out);
  copy(fill(out.alloc(), padding).diagonal(offset, 0, 1), x);
}

void diag_grad(const Tensor& x, const Tensor& dout, int64_t offset, Output dx) {
  (x.rank() == 2 ? diag_embed : diagonal)(dout, offset, 0, 1, dx);
}

void trace(const Tensor& x, int64_t offset, int64_t a, int64_t b, Output out) {
  out.assign(sum_over(x.diagonal(offset, a, b), {x.rank() - 2}));
}

void trace_grad(const Tensor&, const Tensor& dout, int64_t offset, int64_t a, int64_t b,
                Output dx) {
  diag_embed(dout.unsqueeze(-1), offset, a, b, dx);
}

// With `wrap`, a tall matrix's diagonal starts again after a gap of one row.
void fill_diagonal(const Tensor& x, double value, int64_t offset, bool wrap, Output out) {
  Tensor matrix = copy(out.alloc(), x);
  while (matrix.rank() > 2) matrix = matrix.diagonal(0, 0, 1).movedim(-1, 0);
  int64_t rows = matrix.size(0), width = matrix.size(1), periods = wrap ? rows / (width + 1) : 0;
  int64_t wrapped = periods * (width + 1);
  Tensor blocks = matrix.narrow(0, 0, wrapped).view({periods, width + 1, width});
  fill(blocks.narrow(1, 0, width).diagonal(offset, 1, 2), value);
  fill(matrix.narrow(0, wrapped, std::min(rows - wrapped, width)).diagonal(offset, 0, 1), value);
}

void fill_diagonal_grad(const Tensor& dout, double, int64_t offset, bool wrap, Output dx) {
  fill_diagonal(dout, 0, offset, wrap, dx);
}

void fill_diagonal_tensor(const Tensor& x, const Tensor& y, int64_t offset, int64_t a, int64_t b,
                          Output out) {
  Tensor target = copy(out.alloc(), x).diagonal(offset, a, b);
  if (target.numel() > 0) copy(target, y.reshape(target.shape));
}

void fill_diagonal_tensor_grad(const Tensor& dout, int64_t offset, int64_t a, int64_t b,
                               Output dx) {
  fill(copy(dx.alloc(), dout).diagonal(offset, a, b), 0);
}

Tensor triangle(const Tensor& x, int64_t offset, bool lower) {
  require(x.rank() >= 2, "a triangle needs two axes, not shape ", x.shape);
  if (x.numel() == 0) return x;
  // Only whole elements move, so each part of a complex number can go as a matrix of its own.
  Tensor matrices = x.reshape({-1, x.size(-2), x.size(-1)});
  if (is_complex(x.dtype)) matrices = as_reals(matrices).movedim(-1, 0);
  Tensor kept = lower ? aclnn::Tril(matrices, offset) : aclnn::Triu(matrices, offset);
  if (!is_complex(x.dtype)) return kept.view(x.shape);
  Tensor result = empty_like(x);
  copy(as_reals(result.view(kept.shape.slice(1))), kept.movedim(0, -1));
  return result;
}

void tril_triu(const Tensor& x, int64_t offset, bool lower, Output out) {
  out.assign(triangle(x, offset, lower));
}

void tril(const Tensor& x, int64_t offset, Output out) { tril_triu(x, offset, true, out); }

void triu(const Tensor& x, int64_t offset, Output out) { tril_triu(x, offset, false, out); }

template <bool kLower>
void triangle_indices(int64_t rows, int64_t columns, int64_t offset, DType, Output out) {
  Tensor mask = triangle(full({rows, columns}, true, DType::Bool), offset, kLower);
  out.assign(coordinates(mask, out.shape()[1]).transpose(0, 1));
}

}  // namespace

NPU_KERNEL(diagonal, diagonal, kAllTypes);
NPU_KERNEL(diagonal_grad, diagonal_grad, kAllTypes);
NPU_KERNEL(diag, diag, kAllTypes);
NPU_KERNEL(diag_grad, diag_grad, kAllTypes);
NPU_KERNEL(diag_embed, diag_embed, kAllTypes);
NPU_KERNEL(trace, trace, kAllTypes);
NPU_KERNEL(trace_grad, trace_grad, kAllTypes);
NPU_KERNEL(fill_diagonal, fill_diagonal, kAllTypes);
NPU_KERNEL(fill_diagonal_grad, fill_diagonal_grad, kAllTypes);
NPU_KERNEL(fill_diagonal_tensor, fill_diagonal_tensor, kAllTypes);
NPU_KERNEL(fill_diagonal_tensor_grad, fill_diagonal_tensor_grad, kAllTypes);
NPU_KERNEL(tril, tril, kAllTypes);
NPU_KERNEL(tril_grad, tril, kAllTypes);
NPU_KERNEL(triu, triu, kAllTypes);
NPU_KERNEL(triu_grad, triu, kAllTypes);
NPU_KERNEL(tril_triu, tril_triu, kAllTypes);
NPU_KERNEL(tril_triu_grad, tril_triu, kAllTypes);
NPU_KERNEL(tril_indices, triangle_indices<true>, kAllTypes);
NPU_KERNEL(triu_indices, triangle_indices<false>, kAllTypes);

}  // namespace npu
