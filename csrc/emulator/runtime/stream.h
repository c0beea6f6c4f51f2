#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "emulator/runtime/failure.h"

namespace emu {

// What a stream runs. It may throw; the next synchronisation then reports the failure.
using Work = std::function<void()>;

// Work runs on the thread that enqueues it or, in strict mode, on the one that waits for it.
class Stream {
 public:
  void enqueue(const char* name, Work work);

  // How many items have been enqueued, and how many have run.
  uint64_t position() const { return enqueued_; }
  bool has_reached(uint64_t position) const { return finished_ >= position; }

  void run_until(uint64_t position);
  // Runs one held item, so that a loop which polls comes to an end.
  void advance() { run_until(finished_ + 1); }
  // Reports, once, the first failure since the last report.
  void raise_failure();

 private:
  struct Item {
    const char* name;
    Work work;
  };

  void run(const Item& item);

  std::recursive_mutex running_;
  std::mutex queue_mutex_;
  std::deque<Item> held_;
  std::atomic<uint64_t> enqueued_{0};
  std::atomic<uint64_t> finished_{0};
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
