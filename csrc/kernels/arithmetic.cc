// The four operations, powers and their gradients. An absent gradient stands for zeros.
// Legacy ops infer no output dtypes, so these kernels set them.
#include "kernels/common/arithmetic.h"

#include "kernels/common/broadcast.h"

namespace npu {
namespace {

Tensor times(const Tensor& x, const Tensor& y) { return x && y ? x * y : Tensor(); }
Tensor plus(const Tensor& x, const Tensor& y) { return x && y ? x + y : x ? x : y; }
Tensor minus(const Tensor& x, const Tensor& y) { return !y ? x : x ? x - y : -y; }

void assign_or_zero(const Output& out, const Tensor& value) {
  out.retype(value ? value.dtype : Call::current().dtype());
  value ? out.assign(value) : void(fill(out.alloc(), 0));
}

void add(const Tensor& x, const Tensor& y, Output out) { aclnn::Add(x, y, 1, out); }

void grad_add(const Tensor& x, const Tensor& y, Output out) { with_axis<add>(x, y, -1, out); }

void subtract(const Tensor& x, const Tensor& y, Output out) { aclnn::Sub(x, y, 1, out); }

void multiply(const Tensor& x, const Tensor& y, Output out) { aclnn::Mul(x, y, out); }

// Integers truncate. aclnnDivMod would do that in float32, which loses digits.
void divide(const Tensor& x, const Tensor& y, Output out) {
  if (!is_integral(out.dtype())) return void(aclnn::Div(x, y, out));
  aclnn::FloorDivide(x - aclnn::FmodTensor(x, y), y, out);
}

void trunc_divide(const Tensor& x, const Tensor& y, Output out) {
  if (is_integral(out.dtype())) return divide(x, y, out);
  Tensor exact = widen(x) / y;
  if (exact.dtype != DType::Float64) return out.assign(aclnn::Trunc(exact));
  aclnn::SWhere(exact < 0, aclnn::Ceil(exact), aclnn::Floor(exact), out);
}

// aclnn does not define negative powers of integers, which truncate to 0 unless |x| is 1.
Tensor integer_power(const Tensor& x, const Tensor& y) {
  return masked_fill(aclnn::PowTensorTensor(x, aclnn::Abs(y)), (y < 0) & (aclnn::Abs(x) != 1), 0);
}

void power(const Tensor& x, const Tensor& y, Output out) {
  if (!is_integral(out.dtype())) return void(aclnn::PowTensorTensor(x, y, out));
  // Paddle's CPU kernel hangs on a negative power, so no rank may reach the host bridge.
  Ints shape = out.shape();
  auto fitted = [&](const Tensor& t) {
    return shape.size() > 8 ? t.expand(shape).reshape({shape.product()}) : t;
  };
  out.assign(integer_power(fitted(x), fitted(y)));
}

// Only oneDNN's kernels read the attributes after the axis.
template <void (*kernel)(const Tensor&, const Tensor&, Output)>
void fused(const Tensor& x, const Tensor& y, int64_t axis, const std::string&, double, double,
           double, const Ints&, double, double, double, Output out) {
  with_axis<kernel>(x, y, axis, out);
}

// Paddle usually lets dx share dout's memory, and then dx costs nothing.
void add_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
              Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dy) dy.retype(y.dtype).assign(broadcast.sum_right(dout));
  if (dx) dx.retype(x.dtype).assign(broadcast.sum_left(dout));
}

void subtract_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
                   Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dy) dy.retype(y.dtype).assign(-broadcast.sum_right(dout));
  if (dx) dx.retype(x.dtype).assign(broadcast.sum_left(dout));
}

// Each of x and y has no buffer unless the other's gradient is wanted.
void multiply_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
                   Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dx) dx.retype(x.dtype).assign(broadcast.sum_left(dout * conj(broadcast.right(y))));
  if (dy) dy.retype(y.dtype).assign(broadcast.sum_right(dout * conj(broadcast.left(x))));
}

void divide_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& dout,
                 int64_t axis, Output dx, Output dy) {
  Broadcast broadcast(x, y, axis);
  Tensor scaled = dout / conj(broadcast.right(y));
  if (dy) dy.retype(y.dtype).assign(-broadcast.sum_right(scaled * conj(out)));
  if (dx) dx.retype(x.dtype).assign(broadcast.sum_left(std::exchange(scaled, {})));
}

template <Tensor (*combine)(const Tensor&, const Tensor&)>
void linear_double_grad(const Tensor& y, const Tensor& dout, const Tensor& ddx, const Tensor& ddy,
                        int64_t axis, Output ddout) {
  if (!ddout) return;
  assign_or_zero(ddout, combine(aligned(ddx, y, axis), aligned(ddy, dout, axis)));
}

void add_triple_grad(const Tensor& ddx, const Tensor& ddy, const Tensor& d_ddout, int64_t axis,
                     Output d_ddx, Output d_ddy) {
  add_grad(ddx, ddy, d_ddout, axis, d_ddx, d_ddy);
}

void multiply_double_grad(const Tensor& x, const Tensor& y, const Tensor& dout, const Tensor& ddx,
                          const Tensor& ddy, int64_t axis, Output dx, Output dy, Output ddout) {
  Broadcast b(x, y, axis);
  if (dx) assign_or_zero(dx, b.sum_left(times(dout, conj(b.right(ddy)))));
  if (dy) assign_or_zero(dy, b.sum_right(times(dout, conj(b.left(ddx)))));
  if (!ddout) return;
  assign_or_zero(ddout, plus(times(b.left(ddx), b.right(y)), times(b.left(x), b.right(ddy))));
}

void multiply_triple_grad(const Tensor& x, const Tensor& y, const Tensor& dout, const Tensor& ddx,
                          const Tensor& ddy, const Tensor& d_dx, const Tensor& d_dy,
                          const Tensor& d_ddout, int64_t axis, Output d_x, Output d_y,
                          Output d_dout, Output d_ddx, Output d_ddy) {
  Broadcast b(x, y, axis);
  if (d_x) assign_or_zero(d_x, b.sum_left(times(d_ddout, conj(b.right(ddy)))));
  if (d_y) assign_or_zero(d_y, b.sum_right(times(d_ddout, conj(b.left(ddx)))));
  if (d_dout) {
    assign_or_zero(d_dout,
                   plus(times(b.left(d_dx), b.right(ddy)), times(b.left(ddx), b.right(d_dy))));
  }
  auto through = [&](const Tensor& d_other, const Tensor& other) {
    return plus(times(dout, conj(d_other)), times(d_ddout, conj(other)));
  };
  if (d_ddx) assign_or_zero(d_ddx, b.sum_left(through(b.right(d_dy), b.right(y))));
  if (d_ddy) assign_or_zero(d_ddy, b.sum_right(through(b.left(d_dx), b.left(x))));
}

// divide_grad is a function of y, out and grad_out, so x's share arrives through `dout`.
void divide_double_grad(const Tensor& y, const Tensor& out, const Tensor& grad_out, const Tensor&,
                        const Tensor& ddx, const Tensor& ddy, int64_t axis, Output dy, Output dout,
                        Output ddout) {
  Tensor divisor = aligned(y, out, axis), dd_divisor = aligned(ddy, out, axis);
  Tensor change = minus(aligned(ddx, y, axis), times(out, dd_divisor));
  if (change) change = change / divisor;
  Tensor scaled = dy || dout ? -grad_out / conj(divisor) : Tensor();
  if (dy) assign_or_zero(dy, Broadcast(out, y, axis).sum_right(times(scaled, conj(change))));
  if (dout) assign_or_zero(dout, times(scaled, conj(dd_divisor)));
  if (ddout) assign_or_zero(ddout, change);
}

// Paddle skips inputs that have no elements. The output may be the first input.
void add_n(const Tensors& inputs, Output out) {
  Tensors terms;
  std::copy_if(inputs.begin(), inputs.end(), std::back_inserter(terms),
               [](const Tensor& x) { return x && x.numel() > 0; });
  if (terms.size() < 2) return assign_or_zero(out, terms.empty() ? Tensor() : terms[0]);
  // Half types are summed in float32, so that rounding does not build up.
  Tensor sum = terms.size() > 2 ? widen(terms[0]) : terms[0];
  for (size_t i = 1; i + 1 < terms.size(); ++i)
    sum = aclnn::Add(sum, terms[i], 1, Out::reusing(sum));
  aclnn::Add(sum, terms.back(), 1, out);
}

}  // namespace

NPU_KERNEL(add, add, kAllTypes);
NPU_KERNEL(grad_add, grad_add, kAllTypes);
NPU_KERNEL(add_raw, with_axis<add>, kAllTypes);
NPU_KERNEL(add_grad, add_grad, kAllTypes);
NPU_KERNEL(add_double_grad, linear_double_grad<plus>, kAllTypes);
NPU_KERNEL(add_triple_grad, add_triple_grad, kAllTypes);
NPU_KERNEL(add_n, add_n, kAllTypes);
NPU_KERNEL(subtract, subtract, kAllTypes);
NPU_KERNEL(subtract_raw, with_axis<subtract>, kAllTypes);
NPU_KERNEL(subtract_grad, subtract_grad, kAllTypes);
NPU_KERNEL(subtract_double_grad, linear_double_grad<minus>, kAllTypes);
NPU_KERNEL(multiply, multiply, kAllTypes);
NPU_KERNEL(multiply_raw, with_axis<multiply>, kAllTypes);
NPU_KERNEL(multiply_grad, multiply_grad, kAllTypes);
NPU_KERNEL(multiply_double_grad, multiply_double_grad, kAllTypes);
NPU_KERNEL(multiply_triple_grad, multiply_triple_grad, kAllTypes);
NPU_KERNEL(divide, divide, kAllTypes - kIntegers);  // Paddle converts integers first.
NPU_KERNEL(divide_raw, with_axis<divide>, kAllTypes);
NPU_KERNEL(divide_grad, divide_grad, kAllFloats | kComplexes);
NPU_KERNEL(divide_double_grad, divide_double_grad, kAllFloats | kComplexes);
NPU_KERNEL(trunc_divide, trunc_divide, kReals);
NPU_KERNEL(elementwise_pow, power, kAllTypes);
NPU_KERNEL(elementwise_pow_raw, with_axis<power>, kAllTypes);
NPU_KERNEL(fused_elementwise_add, fused<add>, kAllTypes);
NPU_KERNEL(fused_elementwise_sub, fused<subtract>, kAllTypes);
NPU_KERNEL(fused_elementwise_mul, fused<multiply>, kAllTypes);
NPU_KERNEL(fused_elementwise_div, fused<divide>, kAllTypes);

}  // namespace npu
