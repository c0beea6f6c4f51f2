// One thread waits on an event per callback. Unlike aclrtLaunchCallback, this needs no
// subscription per stream, and a callback may call CANN.
#include "runtime/callbacks.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/status.h"

namespace npu {
namespace {

struct Pending {
  int device;
  aclrtStream stream;
  aclrtEvent event;
  std::function<void()> callback;
};

struct Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Pending> items;
  std::thread::id worker;
};

// Never destroyed: the worker may outlive static destructors.
Queue& queue = *new Queue;

void run(const Pending& item) {
  try {
    activate(item.device);
    aclError status = CANN(aclrtSynchronizeEvent)(item.event);
    item.callback();
    check(status, "aclrtSynchronizeEvent");
    CANN_CALL(aclrtDestroyEvent, item.event);
  } catch (...) {
    defer_current_exception();
  }
}

void serve() {
  std::unique_lock lock(queue.mutex);
  while (!queue.items.empty()) {
    const Pending& item = queue.items.front();
    lock.unlock();
    run(item);
    lock.lock();
    queue.items.pop_front();
    queue.changed.notify_all();
  }
}

}  // namespace

void add_callback(int device, aclrtStream stream, std::function<void()> callback) {
  flush();
  activate(device);
  aclrtEvent event = nullptr;
  CANN_CALL(aclrtCreateEventExWithFlag, &event, ACL_EVENT_SYNC);
  CANN_CALL(aclrtRecordEvent, event, stream);
  std::lock_guard lock(queue.mutex);
  queue.items.push_back({device, stream, event, std::move(callback)});
  if (queue.items.size() == 1) {
    std::thread worker(serve);
    queue.worker = worker.get_id();
    worker.detach();
  }
}

void wait_for_callbacks(aclrtStream stream) {
  std::unique_lock lock(queue.mutex);
  if (queue.worker == std::this_thread::get_id()) return;
  queue.changed.wait(lock, [&] {
    return std::none_of(queue.items.begin(), queue.items.end(),
                        [&](const Pending& item) { return !stream || item.stream == stream; });
  });
}

}  // namespace npu
