#include "emulator/runtime/stream.h"

#include <utility>

#include "emulator/runtime/settings.h"

namespace emu {
namespace {

// A chip's queue is finite too: the host blocks when it is full.
constexpr uint64_t kMostHeld = 2048;

}  // namespace

void Stream::enqueue(const char* name, Work work) {
  if (!strict()) {
    std::lock_guard lock(running_);
    ++enqueued_;
    return run({name, std::move(work)});
  }
  {
    std::lock_guard lock(queue_mutex_);
    held_.push_back({name, std::move(work)});
    ++enqueued_;
  }
  if (enqueued_ - finished_ > kMostHeld) advance();
}

void Stream::run_until(uint64_t position) {
  std::lock_guard lock(running_);
  while (!has_reached(position)) {
    std::unique_lock queue_lock(queue_mutex_);
    if (held_.empty()) return;
    Item item = std::move(held_.front());
    held_.pop_front();
    queue_lock.unlock();
    run(item);
  }
}

void Stream::run(const Item& item) {
  try {
    item.work();
  } catch (const std::exception& error) {
    if (!failure_) {
      failure_.emplace(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
                       text(item.name, " failed on the stream: ", error.what()));
    }
  }
  ++finished_;
}

void Stream::raise_failure() {
  std::lock_guard lock(running_);
  if (failure_) throw *std::exchange(failure_, std::nullopt);
}

}  // namespace emu
