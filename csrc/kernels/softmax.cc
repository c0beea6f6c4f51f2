// Softmax and its relatives.
#include <cmath>

#include "kernels/common/first_maximum.h"
#include "kernels/common/random.h"

namespace npu {
namespace {

// A temporary for an in-place call, since these operators read x more than once.
Tensor destination(const Tensor& x, const Output& out) {
  return out.aliases(x) || x.dtype != out.dtype() ? empty_like(x) : out.alloc();
}

Tensor sum_along(const Tensor& x, int64_t axis) {
  return sum_over(x, wrap_axes({axis}, x.rank()), true);
}

void softmax(const Tensor& x, int64_t axis, Output out) {
  out.assign(aclnn::Softmax(x, wrap_axis(axis, x.rank()), destination(x, out)));
}

void softmax_grad(const Tensor& out, const Tensor& dout, int64_t axis, Output dx) {
  if (out.dtype == DType::Float64) {
    aclnn::Mul(dout - sum_along(dout * out, axis), out, dx);
  } else {
    aclnn::SoftmaxBackward(dout, out, wrap_axis(axis, out.rank()), dx);
  }
}

void log_softmax(const Tensor& x, int64_t axis, Output out) {
  out.assign(aclnn::LogSoftmax(x, wrap_axis(axis, x.rank()), destination(x, out)));
}

void log_softmax_grad(const Tensor& out, const Tensor& dout, int64_t axis, Output dx) {
  if (out.dtype == DType::Float64) {
    aclnn::Sub(dout, aclnn::Exp(out) * sum_along(dout, axis), 1, dx);
  } else {
    aclnn::LogSoftmaxBackward(dout, out, wrap_axis(axis, out.rank()), dx);
  }
}

void gumbel_softmax(const Tensor& x, double temperature, bool hard, int64_t axis, Output out) {
  require(temperature > 0, "the temperature must be positive, not ", temperature);
  if (x.rank() == 0 || x.numel() == 0) return void(fill(out.alloc(), 1));
  Tensor uniform = Random().uniform(empty(x.shape, promote(x.dtype, DType::Float32)), 1e-5, 1);
  Tensor noisy = x - aclnn::Log(-aclnn::Log(uniform));
  if (hard) return out.assign(first_maximum(noisy, wrap_axis(axis, x.rank())));
  softmax(noisy / temperature, axis, out);
}

void fused_softmax_mask(const Tensor& x, const Tensor& mask, Output out) {
  require(x.rank() == 4 && mask.shape == x.shape.with(1, 1), "a mask of shape ", mask.shape,
          " does not suit ", x.shape);
  softmax(x + mask, -1, out);
}

void fused_softmax_mask_grad(const Tensor& out, const Tensor& dout, Output dx) {
  softmax_grad(out, dout, -1, dx);
}

void fused_softmax_mask_upper_triangle(const Tensor& x, Output out) {
  require(x.rank() == 4 && x.size(-1) == x.size(-2), "x must be [batch, heads, n, n], not ",
          x.shape);
  Tensor positions = aclnn::Arange(0, x.size(-1), 1, empty({x.size(-1)}, DType::Int32));
  softmax(masked_fill(x, positions > positions.unsqueeze(1), -INFINITY), -1, out);
}

}  // namespace

NPU_KERNEL(softmax, softmax, kAllFloats);
NPU_KERNEL(softmax_grad, softmax_grad, kAllFloats);
NPU_KERNEL(log_softmax, log_softmax, kAllFloats);
NPU_KERNEL(log_softmax_grad, log_softmax_grad, kAllFloats);
NPU_KERNEL(gumbel_softmax, gumbel_softmax, kAllFloats);
NPU_KERNEL(gumbel_softmax_grad, softmax_grad, kAllFloats);
NPU_KERNEL(fused_softmax_mask, fused_softmax_mask, kAllFloats);
NPU_KERNEL(fused_softmax_mask_grad, fused_softmax_mask_grad, kAllFloats);
NPU_KERNEL(fused_softmax_mask_upper_triangle, fused_softmax_mask_upper_triangle, kAllFloats);
NPU_KERNEL(fused_softmax_mask_upper_triangle_grad, fused_softmax_mask_grad, kAllFloats);

}  // namespace npu
