#pragma once

namespace npu {

// Gives Paddle a kernel for every pair in the signature table that it has no built-in one for.
void register_kernels();

}  // namespace npu
