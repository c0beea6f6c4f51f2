#pragma once

#include <cstdint>
#include <type_traits>

namespace emu {

// Calls body(begin, end) on ranges that cover 0..count, on several threads if that pays. `cost`
// is about how many elements one index touches. An exception from any range is rethrown.
template <class Body>
void parallel_for(int64_t count, int64_t cost, const Body& body);

// While it lives, OpenMP regions on this thread, oneDNN's included, use the emulator's threads.
class ThreadScope {
 public:
  ThreadScope();
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;

 private:
  int previous_;
};

namespace detail {
void parallel_for(int64_t count, int64_t cost, const void* body,
                  void (*call)(const void*, int64_t, int64_t));
}

template <class Body>
void parallel_for(int64_t count, int64_t cost, const Body& body) {
  detail::parallel_for(count, cost, &body, [](const void* erased, int64_t begin, int64_t end) {
    // What a local copy captures can stay in registers, whatever the loop stores.
    using Local = std::conditional_t<std::is_trivially_copyable_v<Body>, const Body, const Body&>;
    Local local = *static_cast<const Body*>(erased);
    local(begin, end);
  });
}

}  // namespace emu
