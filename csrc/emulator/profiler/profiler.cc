// libmsprofiler: the order in which CANN's profiler must be called. It records nothing.
#include <mutex>

#include "cann/acl_tools.h"
#include "emulator/runtime/device.h"
#include "emulator/runtime/settings.h"

using namespace emu;

struct aclprofConfig {
  mutable bool running = false;
};

namespace {

std::mutex mutex;
bool initialized = false;
int running = 0;

template <class Body>
aclError locked(const char* function, Body body) {
  std::lock_guard lock(mutex);
  return guarded(function, body);
}

}  // namespace

aclError aclprofInit(const char* profilerResultPath, size_t length) {
  return locked(__func__, [&] {
    expect_initialized();
    expect(profilerResultPath && length > 0, ACL_ERROR_INVALID_PARAM, "the path is empty");
    expect(!initialized, ACL_ERROR_REPEAT_INITIALIZE, "already initialised");
    initialized = true;
  });
}

aclError aclprofFinalize() {
  return locked(__func__, [] {
    expect(initialized, ACL_ERROR_PROF_NOT_RUN, "aclprofInit has not been called");
    expect(running == 0, ACL_ERROR_PROF_ALREADY_RUN, "aclprofStop has not been called");
    initialized = false;
  });
}

aclprofConfig* aclprofCreateConfig(uint32_t* deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics, const aclprofAicoreEvents* aicoreEvents,
                                   uint64_t) {
  aclError status = locked(__func__, [&] {
    expect(deviceIdList && deviceNums > 0 && !aicoreEvents, ACL_ERROR_INVALID_PARAM,
           "it needs devices, and no aicoreEvents");
    expect(
        *std::max_element(deviceIdList, deviceIdList + deviceNums) < uint32_t(settings().devices),
        ACL_ERROR_RT_INVALID_DEVICEID, "a device does not exist");
  });
  return status == ACL_SUCCESS ? new aclprofConfig : nullptr;
}

aclError aclprofDestroyConfig(const aclprofConfig* profilerConfig) {
  return locked(__func__, [&] {
    expect(profilerConfig && !profilerConfig->running, ACL_ERROR_INVALID_PARAM,
           "the configuration is null or in use");
    delete profilerConfig;
  });
}

aclError aclprofStart(const aclprofConfig* profilerConfig) {
  return locked(__func__, [&] {
    expect(initialized, ACL_ERROR_PROF_NOT_RUN, "aclprofInit has not been called");
    expect(profilerConfig && !profilerConfig->running, ACL_ERROR_PROF_ALREADY_RUN,
           "the configuration is null or in use");
    profilerConfig->running = true;
    ++running;
  });
}

aclError aclprofStop(const aclprofConfig* profilerConfig) {
  return locked(__func__, [&] {
    expect(profilerConfig && profilerConfig->running, ACL_ERROR_PROF_NOT_RUN,
           "the configuration was not started");
    profilerConfig->running = false;
    --running;
  });
}
