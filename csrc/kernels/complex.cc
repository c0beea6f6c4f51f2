// Between complex tensors and real ones with a last axis of two.
#include "launch/kernel.h"

namespace npu {
namespace {

// Paddle makes these two views itself unless FLAGS_use_stride_kernel is off.
void as_complex(const Tensor& x, Output out) { copy(out.alloc().reinterpret(x.dtype), x); }

void as_real(const Tensor& x, Output out) { copy(out.alloc(), x.reinterpret(real_type(x.dtype))); }

}  // namespace

NPU_KERNEL(as_complex, as_complex, DType::Float32 | DType::Float64);
NPU_KERNEL(as_real, as_real, kComplexes);

}  // namespace npu
