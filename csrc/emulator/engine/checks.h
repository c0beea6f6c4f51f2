// Argument checks that many operators share. Each refuses with ACLNN_ERR_PARAM_INVALID.
#pragma once

#include "emulator/opbase/tensor.h"

namespace emu {

inline void check_shape(const Tensor& x, const Ints& expected) {
  require(x.shape == expected, "a tensor has shape ", x.shape, " where ", expected, " is expected");
}

inline void check_dtype(const Tensor& x, DType expected) {
  require(x.dtype == expected, "a tensor is ", x.dtype, " where ", expected, " is expected");
}

// Absent tensors pass.
template <class... Others>
void check_same_dtype(const Tensor& first, const Others&... others) {
  ((others ? check_dtype(others, first.dtype) : void()), ...);
}

template <class... Others>
void check_same_shape(const Tensor& first, const Others&... others) {
  ((others ? check_shape(others, first.shape) : void()), ...);
}

// CANN converts a result to the output's dtype unless that would lower its kind.
inline void check_can_cast(DType result, const Tensor& out) {
  require(kind_of(result) <= kind_of(out.dtype), "a ", result, " result cannot be cast to ",
          out.dtype);
}

}  // namespace emu
