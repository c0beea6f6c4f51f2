// aclrt's stream and event functions.
#include "emulator/runtime/device.h"

using namespace emu;

namespace {

std::mutex events_mutex;
auto& events = *new std::unordered_map<aclrtEvent, std::unique_ptr<Mark>>;

template <class Use>
auto with_event(aclrtEvent event, Use use) {
  Device::current();
  std::lock_guard lock(events_mutex);
  auto found = events.find(event);
  expect(found != events.end(), ACL_ERROR_RT_PARAM_INVALID, "the event does not exist");
  return use(*found->second);
}

Mark last_record(aclrtEvent event) {
  return with_event(event, [](const Mark& mark) { return mark; });
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) {
  return guarded(__func__, [&] {
    expect(stream, ACL_ERROR_INVALID_PARAM, "stream is null");
    *stream = Device::current().create_stream();
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return guarded(__func__, [&] { Device::current().destroy_stream(stream); });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    target->run_until(target->position());
    target->raise_failure();
  });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return guarded(__func__, [&] {
    expect(status, ACL_ERROR_INVALID_PARAM, "status is null");
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    bool done = target->has_reached(target->position());
    *status = done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    if (!done) target->advance();
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    Mark mark = last_record(event);
    // What follows the wait would use a failed result, so the failure passes to this stream.
    auto wait = [mark] {
      mark.wait();
      if (mark.stream) mark.stream->raise_failure();
    };
    if (!mark.reached() && mark.stream->is_busy_in_background()) {
      target->enqueue_in_background("aclrtStreamWaitEvent", wait);
    } else {
      target->enqueue("aclrtStreamWaitEvent", wait);
    }
  });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) {
  return guarded(__func__, [&] {
    expect(event, ACL_ERROR_INVALID_PARAM, "event is null");
    Device::current();
    auto mark = std::make_unique<Mark>();
    *event = mark.get();
    std::lock_guard lock(events_mutex);
    events[*event] = std::move(mark);
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return guarded(__func__, [&] { with_event(event, [&](Mark&) { events.erase(event); }); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    with_event(event, [&](Mark& mark) { mark = {target, target->position()}; });
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return guarded(__func__, [&] {
    expect(status, ACL_ERROR_INVALID_PARAM, "status is null");
    Mark mark = last_record(event);
    bool done = mark.reached();
    *status = done ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    if (!done) mark.stream->advance();
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return guarded(__func__, [&] {
    Mark mark = last_record(event);
    mark.wait();
    if (mark.stream) mark.stream->raise_failure();
  });
}
