// The product of two tensors in each of Paddle's spellings, with its gradients.
#include "kernels/common/matmul.h"

#include "kernels/common/arithmetic.h"
#include "kernels/common/mixed.h"

namespace npu {
namespace {

// One matmul as a bilinear map. Its methods take any tensors shaped like x, y or the product, and
// give an absent tensor, which stands for zero, if either is absent.
class Product {
 public:
  Product(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y)
      : transpose_x_(transpose_x && x.rank() > 1), transpose_y_(transpose_y && y.rank() > 1) {
    require(x.rank() > 0 && y.rank() > 0, "matmul does not take 0-d tensors");
    x_shape_ = x.rank() == 1 ? Ints{1, x.size(0)} : x.shape;
    y_shape_ = y.rank() == 1 ? Ints{y.size(0), 1} : y.shape;
  }

  Tensor operator()(const Tensor& x, const Tensor& y, const Out& out = {}) const {
    return x && y ? matmul(left(x), right(y), out) : Tensor();
  }
  Tensor x_gradient(const Tensor& dout, const Tensor& y) const {
    if (!dout || !y) return {};
    return transpose_x_ ? matmul_to(conj(right(y)), transposed(result(dout)), x_shape_)
                        : matmul_to(result(dout), adjoint(right(y)), x_shape_);
  }
  Tensor y_gradient(const Tensor& x, const Tensor& dout) const {
    if (!x || !dout) return {};
    return transpose_y_ ? matmul_to(transposed(result(dout)), conj(left(x)), y_shape_)
                        : matmul_to(adjoint(left(x)), result(dout), y_shape_);
  }

 private:
  Tensor left(const Tensor& x) const { return transpose_x_ ? transposed(x) : x.view(x_shape_); }
  Tensor right(const Tensor& y) const { return transpose_y_ ? transposed(y) : y.view(y_shape_); }
  Tensor result(const Tensor& dout) const {
    return dout.reshape(broadcast_shapes(x_shape_.slice(0, -2), y_shape_.slice(0, -2)) +
                        Ints{x_shape_[x_shape_.size() - (transpose_x_ ? 1 : 2)],
                             y_shape_[y_shape_.size() - (transpose_y_ ? 2 : 1)]});
  }

  bool transpose_x_, transpose_y_;
  Ints x_shape_, y_shape_;
};

// Absent terms are zero.
void assign_sum(const Output& out, const Tensor& first, const Tensor& second = {}) {
  if (first && second) return out.assign(first + second);
  if (first || second) return out.assign(first ? first : second);
  fill(out.alloc(), 0);
}

// Paddle takes an empty operand whatever the batch axes, and gives zeros of InferMeta's shape.
bool is_empty_mismatch(const Tensor& x, const Tensor& y) {
  if (x.numel() && y.numel()) return false;
  for (int64_t axis = -std::min(x.rank(), y.rank()); axis < -2; ++axis) {
    if (x.size(axis) != y.size(axis) && x.size(axis) != 1 && y.size(axis) != 1) return true;
  }
  return false;
}

void matmul_kernel(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y,
                   Output out) {
  if (is_empty_mismatch(x, y)) return void(fill(out.alloc(), 0));
  // Paddle's InferMeta does not broadcast batch axes.
  if (x.rank() > 2 && y.rank() > 2) {
    out.resize(broadcast_shapes(x.shape.slice(0, -2), y.shape.slice(0, -2)) +
               out.shape().slice(-2));
  }
  Product(x, y, transpose_x, transpose_y)(x, y, out);
}

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& dout, bool transpose_x,
                 bool transpose_y, Output dx, Output dy) {
  if (is_empty_mismatch(x, y)) {
    if (dx) fill(dx.alloc(), 0);
    if (dy) fill(dy.alloc(), 0);
    return;
  }
  Product product(x, y, transpose_x, transpose_y);
  if (dx) assign_gradient(dx, product.x_gradient(dout, as_complex_as(y, dout)));
  if (dy) assign_gradient(dy, product.y_gradient(as_complex_as(x, dout), dout));
}

void matmul_double_grad(const Tensor& x, const Tensor& y, const Tensor& dout, const Tensor& ddx,
                        const Tensor& ddy, bool transpose_x, bool transpose_y, Output dx, Output dy,
                        Output ddout) {
  Product product(x, y, transpose_x, transpose_y);
  if (dx) assign_sum(dx, product.x_gradient(dout, ddy));
  if (dy) assign_sum(dy, product.y_gradient(ddx, dout));
  if (ddout) assign_sum(ddout, product(ddx, y), product(x, ddy));
}

// bmm and mv.
void plain(const Tensor& x, const Tensor& y, Output out) { matmul(x, y, out); }

void plain_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Output dx, Output dy) {
  matmul_grad(x, y, dout, false, false, dx, dy);
}

Tensor scaled(const Tensor& x, double factor) { return factor == 1 ? x : x * factor; }

void legacy_matmul(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y,
                   double alpha, Output out) {
  out.retype(x.dtype).assign(scaled(Product(x, y, transpose_x, transpose_y)(x, y), alpha));
}

void legacy_matmul_grad(const Tensor& x, const Tensor& y, const Tensor& dout, bool transpose_x,
                        bool transpose_y, double alpha, Output dx, Output dy) {
  matmul_grad(x, y, scaled(dout, alpha), transpose_x, transpose_y, dx.retype(x.dtype),
              dy.retype(y.dtype));
}

void flattened(const Tensor& x, const Tensor& y, int64_t x_axes, int64_t y_axes, Output out) {
  matmul(as_rows(x, x_axes), as_rows(y, y_axes), out);
}

void flattened_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t x_axes,
                    int64_t y_axes, Output dx, Output dy) {
  plain_grad(as_rows(x, x_axes), as_rows(y, y_axes), dout, dx, dy);
}

// addmm and baddbmm. In place, `out` is the input, which CANN allows.
void add_product(const Tensor& input, const Tensor& x, const Tensor& y, double beta, double alpha,
                 Output out) {
  if (out.aliases(x) || out.aliases(y)) return out.assign(addmm(input, x, y, {}, beta, alpha));
  addmm(input, x, y, out, beta, alpha);
}

void add_product_grad(const Tensor& input, const Tensor& x, const Tensor& y, const Tensor& dout,
                      double alpha, double beta, Output dinput, Output dx, Output dy) {
  if (dinput) dinput.assign(scaled(sum_to(dout, input.shape), beta));
  if (dx || dy) plain_grad(x, y, scaled(dout, alpha), dx, dy);
}

void linear_v2(const Tensor& x, const Tensor& weight, const Tensor& bias, bool transpose_weight,
               Output out) {
  if (weight.rank() == 2 && bias.rank() <= 1) {
    addmm(bias, as_rows(x), transpose_weight ? transposed(weight) : weight, out);
  } else {
    out.assign(Product(x, weight, false, transpose_weight)(x, weight) + bias);
  }
}

void linear_v2_grad(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& dout,
                    bool transpose_weight, Output dx, Output dweight, Output dbias) {
  matmul_grad(x, weight, dout, false, transpose_weight, dx, dweight);
  if (dbias) dbias.assign(sum_to(dout, bias.shape));
}

}  // namespace

NPU_KERNEL(matmul, matmul_kernel, kMatmulTypes);
NPU_KERNEL(matmul_grad, matmul_grad, kMatmulTypes);
NPU_KERNEL(matmul_double_grad, matmul_double_grad, kAllFloats);
NPU_KERNEL(bmm, plain, kMatmulTypes);
NPU_KERNEL(bmm_grad, plain_grad, kMatmulTypes);
NPU_KERNEL(mv, plain, kMatmulTypes);
NPU_KERNEL(mv_grad, plain_grad, kMatmulTypes);
NPU_KERNEL(legacy_matmul, legacy_matmul, kMatmulTypes);
NPU_KERNEL(legacy_matmul_grad, legacy_matmul_grad, kMatmulTypes);
NPU_KERNEL(matmul_with_flatten, flattened, kMatmulTypes);
NPU_KERNEL(matmul_with_flatten_grad, flattened_grad, kMatmulTypes);
NPU_KERNEL(addmm, add_product, kMatmulTypes);
NPU_KERNEL(addmm_grad, add_product_grad, kMatmulTypes);
NPU_KERNEL(baddbmm, add_product, kMatmulTypes);
NPU_KERNEL(baddbmm_grad, add_product_grad, kMatmulTypes);
NPU_KERNEL(linear_v2, linear_v2, kMatmulTypes);
NPU_KERNEL(linear_v2_grad, linear_v2_grad, kMatmulTypes);

}  // namespace npu
