#pragma once

#include "launch/call.h"

namespace npu {

struct NativeKernel;

// Gives Paddle a kernel for every pair in the signature table that it has no built-in one for.
void register_kernels();

// Runs a kernel, on the host bridge if `native` is null, and raises its errors as Paddle's.
void run_kernel(const char* name, phi::DataType dtype, const phi::DeviceContext& context,
                const Slot* slots, const Raw* arguments, const NativeKernel* native);

}  // namespace npu
