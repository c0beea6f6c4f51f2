// Copies between views whose elements are adjacent along different axes.
#pragma once

#include "emulator/opbase/tensor.h"

namespace emu {

// to[column * to_step + row] = from[row * from_step + column], for elements of 1 to 8 bytes.
void transpose(int64_t element_size, void* to, int64_t to_step, const void* from, int64_t from_step,
               int64_t rows, int64_t columns);

template <class T>
void transpose(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t rows,
               int64_t columns) {
  transpose(sizeof(T), to, to_step, from, from_step, rows, columns);
}

// Whether walking x in row-major order would jump through memory, while some other axis is dense.
bool is_transposed(const Tensor& x);

// Copies in tiles that stay in the cache. The two have one shape and dtype, `to` is dense along
// its last axis, and `from` is transposed.
void copy_transposed(Tensor to, Tensor from);

}  // namespace emu
