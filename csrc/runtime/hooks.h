// Paddle's C_DeviceInterface, a group of hooks per file.
#pragma once

#include "paddle/phi/backends/device_ext.h"
#include "runtime/status.h"

namespace npu {

void install_device_hooks(C_DeviceInterface& hooks);
void install_memory_hooks(C_DeviceInterface& hooks);
void install_stream_hooks(C_DeviceInterface& hooks);
void install_capture_hooks(C_DeviceInterface& hooks);
void install_profiler_hooks(C_DeviceInterface& hooks);

// The device that Paddle has selected on this thread.
int selected_device();

// For a hook whose failure can reach Python. C_FAILED would lose the message.
template <class Body>
C_Status raising(Body body) {
  try {
    body();
    return C_SUCCESS;
  } catch (...) {
    rethrow_for_paddle("npu");
  }
}

// For a hook whose failure would end the process.
template <class Body>
C_Status deferring(Body body) {
  try {
    body();
  } catch (...) {
    defer_current_exception();
  }
  return C_SUCCESS;
}

}  // namespace npu
