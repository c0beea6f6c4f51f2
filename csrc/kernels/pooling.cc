// Max, average and power-average pooling, and unpooling.
#include "kernels/common/pooling.h"

#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

using Divisor = Pooling::Divisor;

// ceil_mode is not needed: the shape of y already holds it.
Pooling pooling_of(const Tensor& x, const Tensor& y, const Ints& kernel, const Ints& strides,
                   const Ints& paddings, bool global, bool adaptive,
                   const std::string& algorithm = "EXPLICIT") {
  if (adaptive) return Pooling::adaptive(x, y);
  Ints image = spatial(x), ones = Ints::filled(image.size(), 1);
  if (global) return Pooling({image, ones, image, ones, Ints::filled(image.size(), 0)});
  Ints padding = leading_padding(paddings, algorithm, image, kernel, strides);
  return Pooling({image, spatial(y), kernel, strides, padding});
}

Divisor divisor_of(bool exclusive) {
  return exclusive ? Divisor::InsideImage : Divisor::InsidePadding;
}

bool is_max(const std::string& type) {
  require(type == "max" || type == "avg", "the pooling type must be max or avg, not ", type);
  return type == "max";
}

// With nothing to pool, `result` is all `value`.
bool fills_if_empty(const Tensor& x, const Tensor& y, const Tensor& result, double value) {
  if (x.numel() != 0 && y.numel() != 0) return false;
  fill(result, value);
  return true;
}

void pool(const Tensor& input, const Ints& kernel, const Ints& strides, const Ints& paddings, bool,
          bool exclusive, const std::string& format_name, const std::string& type, bool global,
          bool adaptive, const std::string& algorithm, Output out) {
  ImageFormat format(format_name);
  Tensor x = format.channels_first(input), y = format.channels_first(out);
  if (fills_if_empty(x, y, y, is_max(type) ? 0 : NAN)) return;
  Pooling pooling = pooling_of(x, y, kernel, strides, paddings, global, adaptive, algorithm);
  is_max(type) ? pooling.max(x, y) : pooling.mean(x, divisor_of(exclusive), y);
}

void pool_grad(const Tensor& input, const Tensor&, const Tensor& dout, const Ints& kernel,
               const Ints& strides, const Ints& paddings, bool, bool exclusive,
               const std::string& format_name, const std::string& type, bool global, bool adaptive,
               const std::string& algorithm, Output dinput) {
  ImageFormat format(format_name);
  Tensor x = format.channels_first(input), dy = format.channels_first(dout);
  Tensor dx = format.channels_first(dinput);
  if (fills_if_empty(x, dy, dx, 0)) return;
  Pooling pooling = pooling_of(x, dy, kernel, strides, paddings, global, adaptive, algorithm);
  is_max(type) ? pooling.max_grad(x, {}, dy, dx)
               : pooling.mean_grad(x, dy, divisor_of(exclusive), dx);
}

void pool_double_grad(const Tensor& ddx, const Ints& kernel, const Ints& strides,
                      const Ints& paddings, bool ceil_mode, bool exclusive,
                      const std::string& format, const std::string& type, bool global,
                      bool adaptive, const std::string& algorithm, Output ddout) {
  require(!is_max(type), "only average pooling has a second gradient");
  pool(ddx, kernel, strides, paddings, ceil_mode, exclusive, format, type, global, adaptive,
       algorithm, ddout);
}

Tensor power(const Tensor& x, double exponent) {
  return aclnn::PowTensorScalar(widen(x), exponent);
}

void lp_pool(const Tensor& input, const Ints& kernel, const Ints& strides, const Ints& paddings,
             bool, bool, const std::string& format_name, const std::string&, bool global,
             bool adaptive, const std::string& algorithm, double norm, Output out) {
  require(norm != 0, "the norm of lp_pool2d cannot be 0");
  if (adaptive) fall_back("aclnn has no sums over adaptive windows");
  ImageFormat format(format_name);
  Tensor x = format.channels_first(input), y = format.channels_first(out);
  if (fills_if_empty(x, y, y, 0)) return;
  Pooling pooling = pooling_of(x, y, kernel, strides, paddings, global, false, algorithm);
  if (norm == INFINITY) return pooling.max(x, y);
  Tensor powers = power(x, norm), sums = empty(y.shape, powers.dtype);
  pooling.mean(powers, Divisor::One, sums);
  copy(y, power(sums, 1 / norm));
}

void lp_pool_grad(const Tensor& input, const Tensor& out, const Tensor& dout, const Ints& kernel,
                  const Ints& strides, const Ints& paddings, bool, bool,
                  const std::string& format_name, const std::string&, bool global, bool adaptive,
                  const std::string& algorithm, double norm, Output dinput) {
  if (adaptive) fall_back("aclnn has no sums over adaptive windows");
  ImageFormat format(format_name);
  Tensor x = format.channels_first(input), y = format.channels_first(out);
  Tensor dy = format.channels_first(dout), dx = format.channels_first(dinput);
  if (fills_if_empty(x, dy, dx, 0)) return;
  Pooling pooling = pooling_of(x, y, kernel, strides, paddings, global, false, algorithm);
  if (norm == INFINITY) return pooling.max_grad(x, {}, dy, dx);
  Tensor slopes = power(x, norm - 1), shares = empty_like(slopes);
  pooling.mean_grad(slopes, dy * power(y, 1 - norm), Divisor::One, shares);
  aclnn::Mul(slopes, shares, dx);
}

void max_pool_with_index(const Tensor& x, const Ints& kernel, const Ints& strides,
                         const Ints& paddings, bool global, bool adaptive, bool, Output out,
                         Output mask) {
  Tensor y = out.alloc(), indices = mask.alloc();
  if (fills_if_empty(x, y, y, NAN)) {
    fill(indices, 0);
  } else {
    pooling_of(x, y, kernel, strides, paddings, global, adaptive).max(x, y, indices);
  }
}

void max_pool_with_index_grad(const Tensor& x, const Tensor& mask, const Tensor& dy,
                              const Ints& kernel, const Ints& strides, const Ints& paddings,
                              bool global, bool adaptive, bool, Output dinput) {
  Tensor dx = dinput.alloc();
  if (fills_if_empty(x, dy, dx, 0)) return;
  pooling_of(x, dy, kernel, strides, paddings, global, adaptive).max_grad(x, mask, dy, dx);
}

void unpool(const Tensor& x, const Tensor& indices, const Ints&, const Ints&, const Ints&,
            const Ints&, const std::string&, Output out) {
  Tensor y = as_rows(fill(out.alloc(), 0), 2);
  if (x.numel() != 0)
    aclnn::Scatter(y, 1, in_range(as_rows(indices, 2), y.size(1)), as_rows(x, 2), 0, y);
}

void unpool_grad(const Tensor&, const Tensor& indices, const Tensor&, const Tensor& dout,
                 const Ints&, const Ints&, const Ints&, const Ints&, const std::string&,
                 Output dx) {
  aclnn::Gather(as_rows(dout, 2), 1, as_rows(indices, 2), as_rows(dx.alloc(), 2));
}

}  // namespace

NPU_KERNEL(pool2d, pool, kAllFloats);
NPU_KERNEL(pool2d_grad, pool_grad, kAllFloats);
NPU_KERNEL(pool2d_double_grad, pool_double_grad, kAllFloats);
NPU_KERNEL(pool3d, pool, kAllFloats);
NPU_KERNEL(pool3d_grad, pool_grad, kAllFloats);
NPU_KERNEL(lp_pool2d, lp_pool, kAllFloats);
NPU_KERNEL(lp_pool2d_grad, lp_pool_grad, kAllFloats);
NPU_KERNEL(max_pool2d_with_index, max_pool_with_index, kAllFloats);
NPU_KERNEL(max_pool2d_with_index_grad, max_pool_with_index_grad, kAllFloats);
NPU_KERNEL(max_pool3d_with_index, max_pool_with_index, kAllFloats);
NPU_KERNEL(max_pool3d_with_index_grad, max_pool_with_index_grad, kAllFloats);
NPU_KERNEL(unpool, unpool, kAllFloats | DType::Int64);
NPU_KERNEL(unpool_grad, unpool_grad, kAllFloats);
NPU_KERNEL(unpool3d, unpool, kAllFloats | DType::Int64);
NPU_KERNEL(unpool3d_grad, unpool_grad, kAllFloats);

}  // namespace npu
