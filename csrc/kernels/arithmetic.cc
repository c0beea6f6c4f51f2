// The four operations and their gradients. An absent gradient stands for zeros.
#include "kernels/common/arithmetic.h"

#include "kernels/common/broadcast.h"

namespace npu {
namespace {

// The two operands' places in a broadcast. Only their shapes are read.
class Broadcast {
 public:
  Broadcast(const Tensor& x, const Tensor& y, int64_t axis) : x_(x), y_(y), axis_(axis) {}

  // These take x and y, or tensors of their shapes.
  Tensor left(const Tensor& like_x) const { return aligned(like_x, y_, axis_); }
  Tensor right(const Tensor& like_y) const { return aligned(like_y, x_, axis_); }
  Tensor sum_left(const Tensor& full) const { return sum(full, left(x_)); }
  Tensor sum_right(const Tensor& full) const { return sum(full, right(y_)); }

 private:
  static Tensor sum(const Tensor& full, const Tensor& operand) {
    return full ? sum_to(full.expand(broadcast_shapes(full.shape, operand.shape)), operand.shape)
                : full;
  }

  const Tensor& x_;
  const Tensor& y_;
  int64_t axis_;
};

Tensor times(const Tensor& x, const Tensor& y) { return x && y ? x * y : Tensor(); }
Tensor plus(const Tensor& x, const Tensor& y) { return x && y ? x + y : x ? x : y; }
Tensor minus(const Tensor& x, const Tensor& y) { return !y ? x : x ? x - y : -y; }

void assign_or_zero(const Output& out, const Tensor& value) {
  value ? out.assign(value) : void(fill(out.alloc(), 0));
}

void add(const Tensor& x, const Tensor& y, Output out) { aclnn::Add(x, y, 1, out); }

void subtract(const Tensor& x, const Tensor& y, Output out) { aclnn::Sub(x, y, 1, out); }

void multiply(const Tensor& x, const Tensor& y, Output out) { aclnn::Mul(x, y, out); }

// Integers truncate. aclnnDivMod would do that in float32, which loses digits.
Tensor quotient(const Tensor& x, const Tensor& y, const Out& out = {}) {
  return is_integral(out.chosen ? out.tensor.dtype : promote(x.dtype, y.dtype))
             ? aclnn::FloorDivide(x - aclnn::FmodTensor(x, y), y, out)
             : aclnn::Div(x, y, out);
}

void divide(const Tensor& x, const Tensor& y, Output out) { quotient(x, y, out); }

// Paddle usually lets dx share dout's memory, and then dx costs nothing.
void add_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
              Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dy) dy.assign(broadcast.sum_right(dout));
  if (dx) dx.assign(broadcast.sum_left(dout));
}

void subtract_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
                   Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dy) dy.assign(-broadcast.sum_right(dout));
  if (dx) dx.assign(broadcast.sum_left(dout));
}

// Each of x and y has no buffer unless the other's gradient is wanted.
void multiply_grad(const Tensor& x, const Tensor& y, const Tensor& dout, int64_t axis, Output dx,
                   Output dy) {
  Broadcast broadcast(x, y, axis);
  if (dx) dx.assign(broadcast.sum_left(dout * conj(broadcast.right(y))));
  if (dy) dy.assign(broadcast.sum_right(dout * conj(broadcast.left(x))));
}

void divide_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& dout,
                 int64_t axis, Output dx, Output dy) {
  Broadcast broadcast(x, y, axis);
  Tensor scaled = quotient(dout, conj(broadcast.right(y)));
  if (dy) dy.assign(-broadcast.sum_right(scaled * conj(out)));
  if (dx) dx.assign(broadcast.sum_left(std::exchange(scaled, {})));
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
  if (change) change = quotient(change, divisor);
  Tensor scaled = dy || dout ? quotient(-grad_out, conj(divisor)) : Tensor();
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
NPU_KERNEL(grad_add, add, kAllTypes);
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
NPU_KERNEL(divide, divide, kAllTypes);
NPU_KERNEL(divide_raw, with_axis<divide>, kAllTypes);
NPU_KERNEL(divide_grad, divide_grad, kAllTypes);
NPU_KERNEL(divide_double_grad, divide_double_grad, kAllTypes);

}  // namespace npu
