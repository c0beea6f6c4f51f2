#include "runtime/device.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "cann/types/error.h"
#include "runtime/callbacks.h"
#include "runtime/capture.h"
#include "runtime/flush.h"
#include "runtime/status.h"
#include "runtime/trace.h"

namespace npu {
namespace {

std::mutex open_mutex;
std::atomic<aclrtContext> contexts[kMaxDevices];
bool owns_acl = false;
bool started = false;
bool forked = false;
thread_local int active = -1;

void start() {
  if (started) return;
  // Another library in the process may have initialised CANN already.
  aclError status = CANN(aclInit)(nullptr);
  if (status != ACL_ERROR_REPEAT_INITIALIZE) check(status, "aclInit");
  owns_acl = status == ACL_SUCCESS;
  started = true;
  pthread_atfork(nullptr, nullptr, [] {
    forked = true;
    active = -1;
  });
}

aclrtContext context_of(int device) {
  if (aclrtContext context = contexts[device]) return context;
  std::lock_guard lock(open_mutex);
  if (!contexts[device]) {
    start();
    aclrtContext context = nullptr;
    CANN_CALL(aclrtSetDevice, device);
    CANN_CALL(aclrtGetCurrentContext, &context);
    contexts[device] = context;
  }
  return contexts[device];
}

int count_devices() {
  try {
    uint32_t count = 0;
    CANN_CALL(aclrtGetDeviceCount, &count);
    cann::require<cann::Unavailable>(count > 0, "CANN found no device");
    return std::min<int>(count, kMaxDevices);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "paddle-npu-plugin: no npu device is available: %s\n", error.what());
    return 0;
  }
}

}  // namespace

int device_count() {
  static const int count = count_devices();
  return count;
}

void activate(int device) {
  if (active == device) return;
  cann::require<cann::Unavailable>(!forked,
                                   "npu cannot be used in a process forked after its first use; "
                                   "start the process with multiprocessing's 'spawn' method");
  cann::require(device >= 0 && device < device_count(), "there is no npu:", device);
  CANN_CALL(aclrtSetCurrentContext, context_of(device));
  active = device;
}

bool is_open(int device) { return !forked && contexts[device]; }

void synchronize_stream(int device, aclrtStream stream) {
  refuse_in_capture(device, stream, "a synchronisation, or a copy between host and device,");
  flush();
  activate(device);
  trace::record(trace::Event::Sync);
  CANN_CALL(aclrtSynchronizeStream, stream);
  wait_for_callbacks(stream);
  raise_deferred();
}

void synchronize_device(int device) {
  flush();
  wait_for_device(device);
}

void wait_for_device(int device) {
  refuse_in_capture(device, nullptr, "a synchronisation");
  activate(device);
  trace::record(trace::Event::Sync);
  check(CANN(aclrtSynchronizeDevice)(), "aclrtSynchronizeDevice");
  wait_for_callbacks(nullptr);
  raise_deferred();
}

// The process is ending, so nobody is left to report a failure to.
void shut_down() {
  flush_hook = nullptr;
  if (!started || forked) return;
  for (int device = 0; device < device_count(); ++device) {
    if (aclrtContext context = contexts[device].exchange(nullptr)) {
      CANN(aclrtSetCurrentContext)(context);
      CANN(aclrtSynchronizeDevice)();
      CANN(aclrtResetDevice)(device);
    }
  }
  if (owns_acl) CANN(aclFinalize)();
}

}  // namespace npu
