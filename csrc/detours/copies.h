#pragma once

#include "detours/redirect.h"

namespace npu {

// Paddle starts and joins a thread for each copy of device memory, which costs as much as ten
// launches. `item`, `cpu`, `copy_` and a backward pass from a given gradient all make one.
void redirect_copies(Redirections& redirections);

}  // namespace npu
