// Matrix products, for use inside Work.
#pragma once

#include "emulator/opbase/tensor.h"

namespace emu {

// Element (i, j) is data[i * row_stride + j * column_stride].
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride = 1;

  Matrix transposed() const { return {data, column_stride, row_stride}; }
  Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

// c = a b, or c += a b, where a is m by k, b is k by n, and c's rows are `c_stride` apart.
// T is float or double. It uses the emulator's threads, unless called inside a parallel_for.
template <class T>
void gemm(int64_t m, int64_t n, int64_t k, Matrix<T> a, Matrix<T> b, T* c, int64_t c_stride,
          bool accumulate = false);

// The same over the last two axes, with the others broadcast to c's. c is contiguous, and float32
// or float64; a and b are any views, and are converted to c's dtype.
void gemm(const Tensor& a, const Tensor& b, const Tensor& c, bool accumulate = false);

}  // namespace emu
