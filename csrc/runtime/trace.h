// The log behind paddle_npu_plugin.trace().
#pragma once

#include <atomic>

namespace npu::trace {

// paddle_npu_plugin/tracing.py reads these letters.
enum class Event : char {
  Launch = 'L',
  Fallback = 'F',
  Kernel = 'K',  // A native kernel ran to its end; the name is "kernel:dtype".
  Sync = 'S',
  HostToDevice = 'H',
  DeviceToHost = 'D',
  DeviceToDevice = 'C',
};

extern std::atomic<int> readers;

void append(Event event, const char* name);

inline bool enabled() { return readers.load(std::memory_order_relaxed) > 0; }

inline void record(Event event, const char* name = "") {
  if (enabled()) append(event, name);
}

}  // namespace npu::trace
