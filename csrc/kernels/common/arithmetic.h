// Pointwise arithmetic for C++ kernels. Each operator is one launch into a new tensor.
#pragma once

#include "kernels/common/complex.h"
#include "launch/kernel.h"

namespace npu {

inline Tensor operator+(const Tensor& x, const Tensor& y) { return aclnn::Add(x, y, 1); }
inline Tensor operator+(const Tensor& x, const Scalar& y) { return aclnn::Adds(x, y, 1); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return aclnn::Sub(x, y, 1); }
inline Tensor operator-(const Tensor& x, const Scalar& y) { return aclnn::Subs(x, y, 1); }
inline Tensor operator-(const Scalar& x, const Tensor& y) { return aclnn::Rsubs(y, x, 1); }
inline Tensor operator-(const Tensor& x) { return aclnn::Neg(x); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return aclnn::Mul(x, y); }
inline Tensor operator*(const Tensor& x, const Scalar& y) { return aclnn::Muls(x, y); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return aclnn::Div(x, y); }
inline Tensor operator/(const Tensor& x, const Scalar& y) { return aclnn::Divs(x, y); }

inline Tensor operator==(const Tensor& x, const Tensor& y) { return aclnn::EqTensor(x, y); }
inline Tensor operator==(const Tensor& x, const Scalar& y) { return aclnn::EqScalar(x, y); }
inline Tensor operator!=(const Tensor& x, const Tensor& y) { return aclnn::NeTensor(x, y); }
inline Tensor operator!=(const Tensor& x, const Scalar& y) { return aclnn::NeScalar(x, y); }
inline Tensor operator<(const Tensor& x, const Tensor& y) { return aclnn::LtTensor(x, y); }
inline Tensor operator<(const Tensor& x, const Scalar& y) { return aclnn::LtScalar(x, y); }
inline Tensor operator<=(const Tensor& x, const Tensor& y) { return aclnn::LeTensor(x, y); }
inline Tensor operator<=(const Tensor& x, const Scalar& y) { return aclnn::LeScalar(x, y); }
inline Tensor operator>(const Tensor& x, const Tensor& y) { return aclnn::GtTensor(x, y); }
inline Tensor operator>(const Tensor& x, const Scalar& y) { return aclnn::GtScalar(x, y); }
inline Tensor operator>=(const Tensor& x, const Tensor& y) { return aclnn::GeTensor(x, y); }
inline Tensor operator>=(const Tensor& x, const Scalar& y) { return aclnn::GeScalar(x, y); }

inline Tensor operator&(const Tensor& x, const Tensor& y) { return aclnn::LogicalAnd(x, y); }
inline Tensor operator|(const Tensor& x, const Tensor& y) { return aclnn::LogicalOr(x, y); }
inline Tensor operator~(const Tensor& x) { return aclnn::LogicalNot(x); }

// x with `value` where the mask is set. A temporary is overwritten; anything else is copied first.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Scalar& value);

// The sum over wrapped `axes`, in x's dtype. Over no axes it is x.
Tensor sum_over(const Tensor& x, const Ints& axes, bool keep_dims = false);

// Undoes a broadcast, as a gradient must: sums x down to `shape`.
Tensor sum_to(const Tensor& x, const Ints& shape);

}  // namespace npu
