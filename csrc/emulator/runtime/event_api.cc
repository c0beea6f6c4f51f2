// aclrt's event functions.
#include <chrono>

#include "cann/acl_tools.h"
#include "emulator/runtime/device.h"

using namespace emu;

namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostEvents = 65536;  // Of one Atlas A2.

struct Event {
  uint32_t flags;
  Mark mark = {};
  std::shared_ptr<Clock::time_point> time = {};  // Set once a timeline event is reached.
};

std::mutex mutex;
auto& events = *new std::unordered_map<aclrtEvent, std::unique_ptr<Event>>;

template <class Use>
auto with_event(aclrtEvent event, Use use) {
  Device::current();
  std::lock_guard lock(mutex);
  auto found = events.find(event);
  expect(found != events.end(), ACL_ERROR_RT_PARAM_INVALID, "the event does not exist");
  return use(*found->second);
}

Event last_record(aclrtEvent event) {
  return with_event(event, [](const Event& state) { return state; });
}

// What follows a wait would use a failed result, so the failure passes to whoever waits.
void wait_for(const Mark& mark) {
  mark.wait();
  if (mark.stream) mark.stream->raise_failure();
}

Clock::time_point time_of(aclrtEvent event) {
  Event state = last_record(event);
  expect(state.time && state.mark.reached(), ACL_ERROR_RT_PARAM_INVALID,
         "the event is not a timeline event that has been reached");
  return *state.time;
}

}  // namespace

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
  return guarded(__func__, [&] {
    expect(event, ACL_ERROR_INVALID_PARAM, "event is null");
    Device::current();
    std::lock_guard lock(mutex);
    expect(events.size() < kMostEvents, ACL_ERROR_RT_PARAM_INVALID, "there are too many events");
    auto made = std::make_unique<Event>(Event{flag});
    *event = made.get();
    events[*event] = std::move(made);
    count_live(Object::Event, 1);
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return guarded(__func__, [&] {
    with_event(event, [&](Event&) { events.erase(event); });
    count_live(Object::Event, -1);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    target->check_not_capturing();
    std::shared_ptr<Clock::time_point> time;
    if (last_record(event).flags & ACL_EVENT_TIME_LINE) {
      time = std::make_shared<Clock::time_point>();
      target->enqueue("aclrtRecordEvent", [time] { *time = Clock::now(); });
    }
    with_event(event,
               [&](Event& state) { state = {state.flags, {target, target->position()}, time}; });
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    target->check_not_capturing();
    Event state = last_record(event);
    expect(state.flags & ACL_EVENT_SYNC, ACL_ERROR_RT_PARAM_INVALID,
           "the event was not made with ACL_EVENT_SYNC");
    Work wait = [mark = state.mark] { wait_for(mark); };
    if (!state.mark.reached() && state.mark.stream->is_busy_in_background()) {
      target->enqueue_in_background("aclrtStreamWaitEvent", wait);
    } else {
      target->enqueue("aclrtStreamWaitEvent", wait);
    }
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return guarded(__func__, [&] {
    expect(status, ACL_ERROR_INVALID_PARAM, "status is null");
    Mark mark = last_record(event).mark;
    bool done = mark.reached();
    *status = done ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    if (!done) mark.stream->advance();
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return guarded(__func__, [&] { wait_for(last_record(event).mark); });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  return guarded(__func__, [&] {
    expect(ms, ACL_ERROR_INVALID_PARAM, "ms is null");
    *ms = std::chrono::duration<float, std::milli>(time_of(endEvent) - time_of(startEvent)).count();
  });
}
