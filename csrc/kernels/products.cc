// Cross and Kronecker products.
#include "kernels/common/arithmetic.h"
#include "kernels/common/mixed.h"

namespace npu {
namespace {

// Paddle's default of 9 asks for the first axis of extent 3.
int64_t cross_axis(const Tensor& x, int64_t axis) {
  if (axis == 9) axis = std::find(x.shape.begin(), x.shape.end(), 3) - x.shape.begin();
  require(axis < x.rank() && x.size(axis) == 3, "a cross product needs an axis of 3, not ",
          x.shape);
  return wrap_axis(axis, x.rank());
}

void cross(const Tensor& x, const Tensor& y, int64_t axis, Output out) {
  if (x.numel() == 0) return void(out.alloc());
  aclnn::LinalgCross(x, y, cross_axis(x, axis), out);
}

void cross_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
                Output dy) {
  if (dx) cross(conj(y), dout, axis, dx);
  if (dy) cross(dout, conj(x), axis, dy);
}

// A view of a Kronecker product as the outer product: all of x's axes, then all of y's.
Tensor as_outer(const Tensor& product, const Tensor& x, const Tensor& y) {
  int64_t rank = std::max(x.rank(), y.rank());
  Ints interleaved, of_x, of_y;
  for (int64_t axis = 0; axis < rank; ++axis) {
    for (auto [factor, axes] : {std::pair(&x, &of_x), std::pair(&y, &of_y)}) {
      int64_t own = axis - rank + factor->rank();
      if (own < 0 || factor->shape[own] == 1) continue;
      axes->push_back(interleaved.size());
      interleaved.push_back(factor->shape[own]);
    }
  }
  return product.reshape(interleaved).permute(of_x + of_y);
}

Tensor column(const Tensor& x) { return x.reshape({x.numel(), 1}); }
Tensor row(const Tensor& x) { return x.reshape({1, x.numel()}); }

void kron(const Tensor& x, const Tensor& y, Output out) {
  Tensor to = as_outer(out.alloc(), x, y);
  copy(to, (column(x) * row(y)).view(to.shape));
}

void kron_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Output dx, Output dy) {
  Tensor outer = as_outer(dout, x, y).reshape({x.numel(), y.numel()});
  if (dx) assign_gradient(dx, sum_over(outer * row(conj(y)), {1}));
  if (dy) assign_gradient(dy, sum_over(outer * column(conj(x)), {0}));
}

}  // namespace

NPU_KERNEL(cross, cross, kAllTypes);
NPU_KERNEL(cross_grad, cross_grad, kAllTypes);
NPU_KERNEL(kron, kron, kAllTypes);
NPU_KERNEL(kron_grad, kron_grad, kAllTypes);

}  // namespace npu
