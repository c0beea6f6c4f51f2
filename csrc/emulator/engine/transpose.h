// Copies between views whose elements are adjacent along different axes.
#pragma once

#include "emulator/opbase/tensor.h"

namespace emu {

// Whether walking x in row-major order would jump through memory, while some other axis is dense.
bool is_transposed(const Tensor& x);

// Copies in tiles that stay in the cache. The two have one shape and dtype, `to` is dense along
// its last axis, and `from` is transposed.
void copy_transposed(const Tensor& to, const Tensor& from);

}  // namespace emu
