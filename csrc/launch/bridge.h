// The host bridge: runs Paddle's CPU kernel for tensors that live on the device.
#pragma once

#include "launch/call.h"
#include "paddle/phi/common/data_type.h"

namespace npu {

// Whether the CPU has the kernel in this dtype, or in float32 for a half type.
bool has_host_kernel(const char* kernel, phi::DataType dtype);

// Reports the fallback as PADDLE_NPU_FALLBACK asks, and runs it. `reason` may be empty.
void run_on_host(Call& call, const std::string& reason);

}  // namespace npu
