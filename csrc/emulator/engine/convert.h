#pragma once

#include "cann/types/dtype.h"

namespace emu {

// Copies `count` elements, with strides counted in elements, converting each as aclnnCast does.
using Convert = void (*)(char* to, int64_t to_stride, const char* from, int64_t from_stride,
                         int64_t count);

// The dtypes must be equal, or one of them must be bool or a type that operators compute in.
Convert converter(cann::DType to, cann::DType from);

}  // namespace emu
