// Activations that treat channels apart: prelu and maxout.
#include "kernels/common/first_maximum.h"

namespace npu {
namespace {

// x's shape rearranged so that axis 1 is the one along which the slopes vary.
Ints prelu_shape(const Tensor& x, const Tensor& alpha, const std::string& format,
                 const std::string& mode) {
  if (alpha.numel() == 1 || (mode == "channel" && format == "NCHW")) {
    return x.rank() ? x.shape : Ints{1};
  }
  return {x.numel() / alpha.numel(), alpha.numel()};
}

// The slopes as they broadcast against `shape`.
Tensor slopes_for(const Ints& shape, const Tensor& alpha) {
  Ints ones = Ints::filled(shape.size(), 1);
  return alpha.reshape(alpha.numel() == 1 ? ones : ones.with(1, -1));
}

void prelu(const Tensor& input, const Tensor& alpha, const std::string& format,
           const std::string& mode, Output out) {
  if (input.numel() == 0) return void(out.alloc());
  Tensor x = input.reshape(prelu_shape(input, alpha, format, mode));
  out.assign(x.dtype == DType::Float64 ? aclnn::SWhere(x > 0, x, x * slopes_for(x.shape, alpha))
                                       : aclnn::Prelu(x, alpha.reshape({-1}), empty_like(x)));
}

void prelu_grad(const Tensor& input, const Tensor& alpha, const Tensor& dout,
                const std::string& format, const std::string& mode, Output dx, Output dalpha) {
  dx.retype(input.dtype);
  dalpha.retype(alpha.dtype);
  if (input.numel() == 0) {
    dx.alloc();
    if (dalpha) fill(dalpha.alloc(), 0);
    return;
  }
  Tensor x = input.reshape(prelu_shape(input, alpha, format, mode)), dy = dout.reshape(x.shape);
  if (x.dtype == DType::Float64) {
    Tensor slopes = slopes_for(x.shape, alpha), positive = x > 0;
    if (dx) dx.assign(aclnn::SWhere(positive, dy, dy * slopes));
    if (dalpha) dalpha.assign(sum_to(masked_fill(dy * x, positive, 0), slopes.shape));
    return;
  }
  Tensor by_x = empty_like(x), by_alpha = empty({alpha.numel()}, x.dtype);
  aclnn::PreluBackward(dy, x, alpha.reshape({-1}), by_x, by_alpha);
  dx.assign(by_x);
  dalpha.assign(by_alpha);
}

// x with the members of each group along a new axis, after the wrapped `axis`.
Tensor grouped(const Tensor& x, int64_t groups, int64_t axis) {
  Ints shape = x.shape.with(axis, x.shape[axis] / groups);
  shape.insert(axis + 1, groups);
  return x.reshape(shape);
}

void maxout(const Tensor& x, int64_t groups, int64_t axis, Output out) {
  axis = wrap_axis(axis, x.rank());
  aclnn::Amax(grouped(x, groups, axis), {axis + 1}, false, out);
}

void maxout_grad(const Tensor& x, const Tensor&, const Tensor& dout, int64_t groups, int64_t axis,
                 Output dx) {
  axis = wrap_axis(axis, x.rank());
  Tensor chosen = first_maximum(grouped(x, groups, axis), axis + 1);
  dx.assign(aclnn::SWhere(chosen, dout.unsqueeze(axis + 1), zeros({}, dout.dtype)));
}

}  // namespace

NPU_KERNEL(prelu, prelu, kAllFloats);
NPU_KERNEL(prelu_grad, prelu_grad, kAllFloats);
NPU_KERNEL(maxout, maxout, kAllFloats);
NPU_KERNEL(maxout_grad, maxout_grad, kAllFloats);

}  // namespace npu
