#include "runtime/trace.h"

#include <mutex>
#include <string>

#include "runtime/export.h"

namespace npu::trace {
namespace {

std::mutex mutex;
std::string& log = *new std::string;  // A line per event: its letter, then its name.

}  // namespace

std::atomic<int> readers{0};

void append(Event event, const char* name) {
  std::lock_guard lock(mutex);
  if (enabled()) log.append(1, char(event)).append(name).append(1, '\n');
}

// Returns the position to read from.
NPU_EXPORT size_t npu_trace_open() {
  std::lock_guard lock(mutex);
  ++readers;
  return log.size();
}

// The text stays valid until this thread reads again.
NPU_EXPORT const char* npu_trace_read(size_t position) {
  thread_local std::string tail;
  std::lock_guard lock(mutex);
  tail = log.substr(position);
  return tail.c_str();
}

NPU_EXPORT void npu_trace_close() {
  std::lock_guard lock(mutex);
  if (--readers == 0) std::string().swap(log);
}

}  // namespace npu::trace
