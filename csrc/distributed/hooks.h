#pragma once

struct C_DeviceInterface;

namespace npu {

// Paddle's xccl_* hooks, over HCCL.
void install_collective_hooks(C_DeviceInterface& hooks);

}  // namespace npu
