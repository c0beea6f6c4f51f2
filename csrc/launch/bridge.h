// The host bridge: runs Paddle's CPU kernel for tensors that live on the device.
#pragma once

#include "launch/call.h"
#include "paddle/phi/common/data_type.h"

namespace npu {

// Whether the CPU has the kernel in this dtype, or in float32 for a half type.
bool has_host_kernel(const char* kernel, phi::DataType dtype);

// Reports the fallback as PADDLE_NPU_FALLBACK asks, and runs it. `reason` may be empty.
void run_on_host(Call& call, const std::string& reason);

// A kernel that computes nothing on tensors: it passes or describes them, or does work that belongs
// on the host on any device, such as writing a file. Paddle's CPU kernel is right for it, and
// running that is no fallback.
struct Errand {
  // Whether the CPU kernel gets host copies rather than the tensors themselves.
  bool mirrors_inputs;
  bool mirrors_outputs;
  bool results_on_host;
};

// Null for any other kernel.
const Errand* find_errand(const std::string& kernel);
void run_errand(Call& call, const Errand& errand);

}  // namespace npu
