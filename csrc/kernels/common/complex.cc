#include "kernels/common/complex.h"

namespace npu {

Tensor real_part(const Tensor& x) { return x.reinterpret(real_type(x.dtype)).select(-1, 0); }

Tensor imag_part(const Tensor& x) { return x.reinterpret(real_type(x.dtype)).select(-1, 1); }

Tensor as_pairs(const Tensor& x) {
  if (!is_complex(x.dtype)) return x;
  return x.reinterpret(real_type(x.dtype)).view(x.shape.with(-1, 2 * x.size(-1)));
}

Tensor conj(const Tensor& x) {
  if (!x || !is_complex(x.dtype)) return x;
  Tensor result = clone(x);
  Tensor imag = imag_part(result.coalesce());
  aclnn::Neg(imag, imag);
  return result;
}

Tensor make_complex(const Tensor& real, const Tensor& imag) {
  DType dtype = promote(promote(real.dtype, imag.dtype), DType::Complex64);
  Tensor result = empty(broadcast_shapes(real.shape, imag.shape), dtype);
  return aclnn::Complex(cast(real, real_type(dtype)), cast(imag, real_type(dtype)), result);
}

}  // namespace npu
