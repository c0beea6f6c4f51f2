// Graph capture: work enqueued on a capturing stream is recorded instead of run.
#pragma once

#include <thread>
#include <vector>

#include "cann/acl_tools.h"
#include "emulator/runtime/stream.h"

namespace emu {

struct Capture {
  aclmdlRICaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<Work> tasks = {};
  bool invalidated = false;
};

// Synchronous copies and memsets call this: it refuses them, and spoils the capture, unless the
// capture's mode allows them on this thread.
void check_allowed_during_capture();

}  // namespace emu
