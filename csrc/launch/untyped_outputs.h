// Some ops of the legacy static graph infer their outputs' shapes but not their dtypes. Such an
// output arrives as float32, the default, or with the dtype of the wrong input. Paddle's own
// kernels overwrite that as they allocate.
#pragma once

#include "launch/thunks.h"

namespace phi {
class KernelContext;
}

namespace npu {

// Gives those outputs the kernel's dtype.
void type_outputs(const Pair& pair, phi::KernelContext& context);

}  // namespace npu
