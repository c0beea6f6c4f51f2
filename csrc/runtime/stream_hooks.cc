#include "runtime/callbacks.h"
#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/hooks.h"
#include "runtime/trace.h"
#include "runtime/upload_order.h"

namespace npu {
namespace {

template <class Body>
C_Status on(C_Device device, Body body) {
  return raising([&] {
    activate(device->id);
    body();
  });
}

template <class Body>
C_Status on_stream(C_Device device, C_Stream stream, Body body) {
  raising([&] { refuse_in_capture(device->id, stream, "an event or a query"); });
  flush();
  return on(device, body);
}

template <class Body>
C_Status destroying(C_Device device, Body body) {
  if (!is_open(device->id)) return C_SUCCESS;
  return deferring([&] {
    activate(device->id);
    body();
  });
}

void install_streams(C_DeviceInterface& hooks) {
  hooks.create_stream = [](C_Device device, C_Stream* stream) {
    return on(device,
              [&] { CANN_CALL(aclrtCreateStream, reinterpret_cast<aclrtStream*>(stream)); });
  };
  hooks.destroy_stream = [](C_Device device, C_Stream stream) {
    destroying(device, [&] { synchronize_stream(device->id, stream); });
    forget_stream(device->id, stream);
    return destroying(device, [&] { CANN_CALL(aclrtDestroyStream, stream); });
  };
  hooks.synchronize_stream = [](C_Device device, C_Stream stream) {
    return raising([&] { synchronize_stream(device->id, stream); });
  };
  hooks.query_stream = [](C_Device device, C_Stream stream) {
    aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
    on_stream(device, stream, [&] { CANN_CALL(aclrtStreamQuery, stream, &status); });
    return status == ACL_STREAM_STATUS_COMPLETE ? C_SUCCESS : C_FAILED;
  };
  hooks.stream_add_callback = [](C_Device device, C_Stream stream, C_Callback callback,
                                 void* data) {
    return raising([&] {
      add_callback(device->id, stream, [=] {
        C_Status status = C_SUCCESS;
        callback(device, stream, data, &status);
      });
    });
  };
}

void install_events(C_DeviceInterface& hooks) {
  // Events of the Ex kind can be recorded again without aclrtResetEvent, as Paddle expects.
  hooks.create_event = [](C_Device device, C_Event* event) {
    return on(device, [&] {
      CANN_CALL(aclrtCreateEventExWithFlag, reinterpret_cast<aclrtEvent*>(event), ACL_EVENT_SYNC);
    });
  };
  hooks.destroy_event = [](C_Device device, C_Event event) {
    return destroying(device, [&] { CANN_CALL(aclrtDestroyEvent, event); });
  };
  hooks.record_event = [](C_Device device, C_Stream stream, C_Event event) {
    return on_stream(device, stream, [&] { CANN_CALL(aclrtRecordEvent, event, stream); });
  };
  hooks.stream_wait_event = [](C_Device device, C_Stream stream, C_Event event) {
    return on_stream(device, stream, [&] { CANN_CALL(aclrtStreamWaitEvent, stream, event); });
  };
  hooks.synchronize_event = [](C_Device device, C_Event event) {
    return on(device, [&] {
      trace::record(trace::Event::Sync);
      CANN_CALL(aclrtSynchronizeEvent, event);
      raise_deferred();
    });
  };
  hooks.query_event = [](C_Device device, C_Event event) {
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
    on(device, [&] { CANN_CALL(aclrtQueryEventStatus, event, &status); });
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE ? C_SUCCESS : C_FAILED;
  };
}

}  // namespace

void install_stream_hooks(C_DeviceInterface& hooks) {
  install_streams(hooks);
  install_events(hooks);
}

}  // namespace npu
