// Fault injection and leak counts for tests. The plugin never calls these; a test reaches the two
// aclemu functions through ctypes.
#pragma once

#include <atomic>
#include <cstdint>

namespace emu {

enum class Moment { Call, PhaseOne, Stream };

extern std::atomic<bool> fault_armed;
void fail_if_chosen(const char* function, Moment moment);

// Throws a Failure if a test has asked for one here.
inline void maybe_fail(const char* function, Moment moment = Moment::Call) {
  if (fault_armed.load(std::memory_order_relaxed)) fail_if_chosen(function, moment);
}

enum class Object { Descriptor, Executor, Event, Count };

// Counted in strict mode only.
void count_live(Object kind, int64_t change);

}  // namespace emu

extern "C" {
// Lets `skip` calls of `function` pass and fails the next one; null disarms. The moment is "call"
// (for an operator, its second phase), "plan" (its first) or "stream" (later, when the work runs).
void aclemuInjectFault(const char* function, const char* moment, int skip);
// How many descriptors (0), executors (1) or events (2) exist; for 3, whether a fault is armed.
int64_t aclemuCount(int kind);
}
