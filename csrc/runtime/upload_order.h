// Paddle's executor uploads on a stream of its own, into memory that it freed as soon as the last
// kernel to use it was enqueued. So an upload has to wait for the stream that runs the kernels.
#pragma once

#include <atomic>

#include "runtime/device.h"

namespace npu {

// Each device's stream of the latest launch.
extern std::atomic<aclrtStream> kernel_streams[kMaxDevices];

inline void note_launch(int device, aclrtStream stream) {
  kernel_streams[device].store(stream, std::memory_order_relaxed);
}

// For a stream that is about to be destroyed.
void forget_stream(int device, aclrtStream stream);

// Orders what follows on `stream` after the kernels enqueued so far. The host does not wait.
void follow_kernels(int device, aclrtStream stream);

}  // namespace npu
