// In a few places Paddle calls CPU code directly, not through its registry of kernels, wherever the
// tensors are. These detours do that work on npu, and pass other tensors on to Paddle's code.
#pragma once

namespace npu {

void install_detours();

}  // namespace npu
