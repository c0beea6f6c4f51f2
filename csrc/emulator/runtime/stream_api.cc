// aclrt's stream functions.
#include "emulator/runtime/device.h"

using namespace emu;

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
    target->check_not_capturing();
    target->run_until(target->position());
    target->raise_failure();
  });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return guarded(__func__, [&] {
    expect(status, ACL_ERROR_INVALID_PARAM, "status is null");
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    target->check_not_capturing();
    bool done = target->has_reached(target->position());
    *status = done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    if (!done) target->advance();
  });
}
