// Matrix products, at full precision. A transposed view is free.
//
// The cube unit multiplies only float32 and the half types, and complex64 by its parts. Other
// dtypes are multiplied pointwise and summed, a block of the result at a time so that the terms
// take bounded memory.
#pragma once

#include "kernels/common/complex.h"

namespace npu {

constexpr DTypes kMatmulTypes = kAllFloats | kComplexes | DType::Int32 | DType::Int64;

inline Tensor transposed(const Tensor& x) { return x.transpose(-1, -2); }
inline Tensor adjoint(const Tensor& x) { return transposed(conj(x)); }

// x as a matrix whose rows run over its first `axes` axes; a negative count is from the end.
inline Tensor as_rows(const Tensor& x, int64_t axes = -1) {
  return x.reshape({x.shape.slice(0, axes).product(), x.shape.slice(axes).product()});
}

// NumPy's matmul. A given `out` may have any shape of the right size that can be viewed as the
// result's, and must not overlap a or b.
Tensor matmul(const Tensor& a, const Tensor& b, const Out& out = {});

// a b, summed over the batch axes that `shape` lacks, as the gradient of a broadcast operand is.
Tensor matmul_to(const Tensor& a, const Tensor& b, const Ints& shape);

// beta * addend + alpha * a b, for two matrices or two batches of them. The addend is broadcast,
// and may be absent or `out` itself.
Tensor addmm(const Tensor& addend, const Tensor& a, const Tensor& b, const Out& out = {},
             double beta = 1, double alpha = 1);

// x weight + bias over x's last axis, in one launch. The bias may be absent.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace npu
