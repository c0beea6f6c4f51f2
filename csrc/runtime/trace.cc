#include "runtime/trace.h"

#include <list>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/export.h"
#include "runtime/flush.h"

namespace npu::trace {
namespace {

// What one reader has not yet read. A line per event: its letter, then its name.
using Log = std::string;

std::mutex mutex;
auto& logs = *new std::list<Log>;

}  // namespace

std::atomic<int> readers{0};

void append(Event event, const char* name) {
  std::lock_guard lock(mutex);
  for (Log& log : logs) log.append(1, char(event)).append(name).append(1, '\n');
}

NPU_EXPORT Log* npu_trace_open() {
  flush();
  std::lock_guard lock(mutex);
  ++readers;
  return &logs.emplace_back();
}

// Empties the log. The text stays valid until this thread reads again.
NPU_EXPORT const char* npu_trace_read(Log* log) {
  thread_local Log unread;
  flush();
  std::lock_guard lock(mutex);
  unread = std::exchange(*log, {});
  return unread.c_str();
}

NPU_EXPORT void npu_trace_close(Log* log) {
  std::lock_guard lock(mutex);
  --readers;
  logs.remove_if([&](const Log& each) { return &each == log; });
}

}  // namespace npu::trace
