#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "emulator/runtime/failure.h"

namespace emu {

// What a stream runs. It may throw; the next synchronisation then reports the failure.
using Work = std::function<void()>;

struct Capture;

// Work runs on the thread that enqueues it or, in strict mode, on the one that waits for it.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  void enqueue(const char* name, Work work);
  // For work that waits on other processes. A thread of the stream's own runs it, and what was
  // enqueued before it, so that the host goes on as it would with a chip.
  void enqueue_in_background(const char* name, Work work);
  bool is_busy_in_background() const { return !has_reached(background_until_); }

  // How many items have been enqueued, and how many have run.
  uint64_t position() const { return enqueued_; }
  bool has_reached(uint64_t position) const { return finished_ >= position; }

  void run_until(uint64_t position);
  // Runs one held item, so that a loop which polls comes to an end.
  void advance() {
    if (!is_busy_in_background()) run_until(finished_ + 1);
  }
  // Reports, once, the first failure since the last report.
  void raise_failure();
  // Waiting for a capturing stream, asking about it or tying an event to it spoils the capture.
  void check_not_capturing();

  // While set, it takes the work.
  std::shared_ptr<Capture> capture;

 private:
  struct Item {
    const char* name;
    Work work;
  };

  void run(const Item& item, std::unique_lock<std::mutex>& lock);
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  std::deque<Item> held_;
  std::atomic<uint64_t> enqueued_{0};
  std::atomic<uint64_t> finished_{0};
  std::atomic<uint64_t> background_until_{0};
  bool has_server_ = false;
  std::optional<Failure> failure_;
};

// A point in a stream. One that was never recorded has no stream, and counts as reached.
struct Mark {
  bool reached() const { return !stream || stream->has_reached(position); }
  void wait() const {
    if (!reached()) stream->run_until(position);
  }
  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
};

}  // namespace emu
