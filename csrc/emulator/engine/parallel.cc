#include "emulator/engine/parallel.h"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "emulator/runtime/settings.h"

namespace emu {
namespace {

// Below this many elements each, waking threads costs more than they save.
constexpr double kLeastPerThread = 16384;

}  // namespace

ThreadScope::ThreadScope() : previous_(omp_get_max_threads()) {
  omp_set_num_threads(settings().threads);
}

ThreadScope::~ThreadScope() { omp_set_num_threads(previous_); }

void detail::parallel_for(int64_t count, int64_t cost, const void* body,
                          void (*call)(const void*, int64_t, int64_t)) {
  if (count <= 0) return;
  double worth = double(count) * double(cost) / kLeastPerThread;
  int threads = int(std::min({double(settings().threads), double(count), worth}));
  if (threads <= 1 || omp_in_parallel()) return call(body, 0, count);
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  try {
    int64_t parts = omp_get_num_threads(), part = omp_get_thread_num();
    call(body, count * part / parts, count * (part + 1) / parts);
  } catch (...) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace emu
