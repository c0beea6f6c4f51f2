// Environment variables that paddle.distributed needs before it will use a custom device.
#pragma once

namespace npu {

// Leaves alone any that the user has set.
void set_distributed_defaults();

}  // namespace npu
