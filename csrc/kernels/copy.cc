// Kernels that copy, convert or fill. Paddle's views rest on contiguous and strided_copy.
#include <cmath>

#include "kernels/common/copy_elements.h"
#include "kernels/common/foreach.h"
#include "launch/kernel.h"

namespace npu {
namespace {

constexpr DTypes kStorable = kAllTypes | kWideUnsigned;

void assign(const Tensor& x, Output out) {
  if (x) copy(out.resize(x.shape).alloc(), x);
}

void strided_copy(const Tensor& x, const Ints& shape, const Ints& strides, int64_t byte_offset,
                  Output out) {
  copy_elements(out.restride(shape, strides, byte_offset), x);
}

void cast_kernel(const Tensor& x, DType dtype, Output out) {
  copy(out.resize(x.shape).retype(dtype).alloc(), x);
}

// Zeroing memory that exists already, as clear_grad does for each parameter, is held back.
void fill_output(const Output& out, const Scalar& value) {
  bool zeroes = out.has_memory() && value.real() == 0 && !std::signbit(value.real());
  Tensor to = out.alloc();
  if (zeroes && kFloats.has(to.dtype) && to.is_contiguous()) {
    foreach::zero_later(to);
  } else {
    fill(to, value);
  }
}

void full_kernel(const Ints& shape, const Scalar& value, DType dtype, Output out) {
  fill_output(out.resize(shape).retype(dtype), value);
}

void full_like(const Tensor&, const Scalar& value, DType, Output out) { fill(out.alloc(), value); }

void fill_kernel(const Tensor&, const Scalar& value, Output out) { fill_output(out, value); }

void fill_grad(const Tensor&, const Scalar&, Output dx) { fill(dx.alloc(), 0); }

// Tensors are always in the ND format, so there is nothing to convert. paddle.save calls this.
void npu_identity(const Tensor& x, int64_t, Output out) { out.share(x); }

}  // namespace

NPU_KERNEL(assign, assign, kStorable).only_moves_bytes();
NPU_KERNEL(assign_raw, assign, kAllTypes);
NPU_KERNEL(contiguous, assign, kStorable).only_moves_bytes();
NPU_KERNEL(strided_copy, strided_copy, kStorable).only_moves_bytes();
NPU_KERNEL(cast, cast_kernel, kStorable);
NPU_KERNEL(full, full_kernel, kAllTypes);
NPU_KERNEL(full_like, full_like, kAllTypes).host_inputs({0});
NPU_KERNEL(fill, fill_kernel, kStorable);
NPU_KERNEL(fill_grad, fill_grad, kAllTypes);
NPU_KERNEL(npu_identity, npu_identity, kStorable).only_moves_bytes();

}  // namespace npu
