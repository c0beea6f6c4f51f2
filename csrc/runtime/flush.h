// The one hook through which work that is held back (see launch/held.h) reaches its stream.
#pragma once

#include <atomic>

namespace npu {

// Set while something is held back.
inline std::atomic<void (*)()> flush_hook{nullptr};

// Call this before putting anything on a stream, waiting for one or asking about one, and before
// `activate`, since it may change the thread's device. A failure is left for `raise_deferred`.
//
// It uses Paddle's allocator, so the hooks which that calls under its locks (allocate, free, and
// querying or waiting for an event) must not flush. They need not: held work keeps its memory
// alive, and recording an event has flushed what came before it.
inline void flush() {
  if (auto* issue = flush_hook.load(std::memory_order_acquire)) issue();
}

}  // namespace npu
