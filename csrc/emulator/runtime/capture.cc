// aclmdlRI's functions. Capture is of a single stream: an event may not join another to it.
#include "emulator/runtime/capture.h"

#include <utility>

#include "emulator/runtime/device.h"

namespace emu {
namespace {

std::mutex mutex;
// Models by handle; `active` are those still being captured.
auto& models = *new std::unordered_map<aclmdlRI, std::shared_ptr<Capture>>;
auto& active = *new std::vector<Capture*>;

std::shared_ptr<Capture> finished_model(aclmdlRI handle) {
  std::lock_guard lock(mutex);
  auto found = models.find(handle);
  expect(found != models.end(), ACL_ERROR_RT_PARAM_INVALID, "the model does not exist");
  return found->second;
}

}  // namespace

void check_allowed_during_capture() {
  std::lock_guard lock(mutex);
  for (Capture* capture : active) {
    bool own = capture->thread == std::this_thread::get_id();
    bool global = capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
    if (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED || !(own || global)) continue;
    capture->invalidated = true;
    refuse(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, "a stream is being captured");
  }
}

}  // namespace emu

using namespace emu;

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
  return guarded(__func__, [&] {
    expect(stream, ACL_ERROR_INVALID_PARAM, "the default stream cannot be captured");
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    expect(!target->capture, ACL_ERROR_RT_STREAM_CAPTURED, "the stream is being captured already");
    target->capture = std::make_shared<Capture>(Capture{mode});
    std::lock_guard lock(mutex);
    active.push_back(target->capture.get());
  });
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status,
                                aclmdlRI* modelRI) {
  return guarded(__func__, [&] {
    expect(status && modelRI, ACL_ERROR_INVALID_PARAM, "a result pointer is null");
    Capture* capture = Device::current().stream(stream)->capture.get();
    *modelRI = capture;
    *status = !capture               ? ACL_MODEL_RI_CAPTURE_STATUS_NONE
              : capture->invalidated ? ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED
                                     : ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE;
  });
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
  return guarded(__func__, [&] {
    expect(modelRI, ACL_ERROR_INVALID_PARAM, "modelRI is null");
    std::shared_ptr<Capture> capture = std::exchange(Device::current().stream(stream)->capture, {});
    expect(bool(capture), ACL_ERROR_RT_STREAM_NOT_CAPTURED, "the stream is not being captured");
    std::lock_guard lock(mutex);
    active.erase(std::find(active.begin(), active.end(), capture.get()));
    expect(!capture->invalidated, ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
           "an earlier call spoilt the capture");
    models[*modelRI = capture.get()] = capture;
  });
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  return guarded(__func__, [&] {
    std::shared_ptr<Stream> target = Device::current().stream(stream);
    target->check_not_capturing();
    target->enqueue("aclmdlRIExecuteAsync", [weak = std::weak_ptr(finished_model(modelRI))] {
      std::shared_ptr<Capture> model = weak.lock();
      require(bool(model), "the model was destroyed before it ran");
      for (const Work& task : model->tasks) task();
    });
  });
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
  return guarded(__func__, [&] {
    finished_model(modelRI);
    std::lock_guard lock(mutex);
    models.erase(modelRI);
  });
}
