#include "emulator/runtime/stream.h"

#include <thread>
#include <utility>

#include "emulator/runtime/capture.h"
#include "emulator/runtime/settings.h"

namespace emu {
namespace {

// A chip's queue is finite too: the host blocks when it is full.
constexpr uint64_t kMostHeld = 2048;

}  // namespace

void Stream::enqueue(const char* name, Work work) {
  if (capture) return capture->tasks.push_back(std::move(work));
  if (!strict() && is_busy_in_background()) return enqueue_in_background(name, std::move(work));
  std::unique_lock lock(mutex_);
  uint64_t position = ++enqueued_;
  if (!strict() && !running_ && held_.empty()) return run({name, std::move(work)}, lock);
  held_.push_back({name, std::move(work)});
  lock.unlock();
  if (!strict()) return run_until(position);
  if (position > kMostHeld) run_until(position - kMostHeld);
}

void Stream::enqueue_in_background(const char* name, Work work) {
  check_not_capturing();
  std::lock_guard lock(mutex_);
  held_.push_back({name, std::move(work)});
  background_until_ = ++enqueued_;
  changed_.notify_all();
  if (!std::exchange(has_server_, true)) std::thread(&Stream::serve, shared_from_this()).detach();
}

// The thread ends once the stream has been quiet for a while.
void Stream::serve() {
  std::unique_lock lock(mutex_);
  auto busy = [&] { return is_busy_in_background(); };
  while (changed_.wait_for(lock, std::chrono::seconds(1), busy)) {
    lock.unlock();
    run_until(background_until_);
    lock.lock();
  }
  has_server_ = false;
}

void Stream::run_until(uint64_t position) {
  std::unique_lock lock(mutex_);
  while (!has_reached(std::min<uint64_t>(position, enqueued_))) {
    if (running_) {
      changed_.wait(lock);
      continue;
    }
    Item item = std::move(held_.front());
    held_.pop_front();
    run(item, lock);
  }
}

// The lock is released meanwhile, so that a wait for an earlier position need not outlast this.
void Stream::run(const Item& item, std::unique_lock<std::mutex>& lock) {
  running_ = true;
  lock.unlock();
  std::optional<Failure> failure;
  try {
    maybe_fail(item.name, Moment::Stream);
    item.work();
  } catch (const std::exception& error) {
    failure.emplace(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
                    text(item.name, " failed on the stream: ", error.what()));
  }
  lock.lock();
  if (!failure_) failure_ = std::move(failure);
  running_ = false;
  ++finished_;
  changed_.notify_all();
}

void Stream::check_not_capturing() {
  if (!capture) return;
  capture->invalidated = true;
  refuse(ACL_ERROR_RT_STREAM_CAPTURED, "the stream is being captured");
}

void Stream::raise_failure() {
  std::lock_guard lock(mutex_);
  if (failure_) throw *std::exchange(failure_, std::nullopt);
}

}  // namespace emu
