#include "emulator/runtime/device.h"

#include <vector>

#include "cann/acl_tools.h"
#include "emulator/runtime/settings.h"

namespace emu {
namespace {

constexpr size_t kMostStreams = 1984;  // Of one Atlas A2.

std::atomic<bool> initialized{false};
thread_local Device* current_device = nullptr;

std::deque<Device>& devices() {
  static auto& all = *[] {
    auto made = std::make_unique<std::deque<Device>>();
    for (int id = 0; id < settings().devices; ++id) made->emplace_back(id);
    return made.release();
  }();
  return all;
}

Device& device_at(int32_t id) {
  expect(id >= 0 && id < settings().devices, ACL_ERROR_RT_INVALID_DEVICEID, "there is no device ",
         id);
  return devices()[id];
}

}  // namespace

Device& Device::current() {
  expect(current_device && current_device->open, ACL_ERROR_RT_CONTEXT_NULL,
         "this thread has no current context");
  return *current_device;
}

Device* Device::owning(const void* address, size_t bytes) {
  for (Device& device : devices()) {
    if (device.heap.holds(address, bytes)) return &device;
  }
  return nullptr;
}

aclrtStream Device::create_stream() {
  auto created = std::make_shared<Stream>();
  std::unique_lock lock(mutex_);
  expect(streams_.size() < kMostStreams, ACL_ERROR_RT_PARAM_INVALID, "there are too many streams");
  return streams_.emplace(created.get(), created).first->first;
}

void Device::destroy_stream(aclrtStream handle) {
  expect(handle, ACL_ERROR_INVALID_PARAM, "the default stream cannot be destroyed");
  stream(handle)->run_until(UINT64_MAX);
  std::unique_lock lock(mutex_);
  streams_.erase(handle);
}

std::shared_ptr<Stream> Device::stream(aclrtStream handle) const {
  std::shared_lock lock(mutex_);
  auto found = streams_.find(handle);
  expect(found != streams_.end(), ACL_ERROR_RT_STREAM_CONTEXT,
         "the stream is not in the current context");
  return found->second;
}

void Device::synchronize() const {
  std::shared_lock lock(mutex_);
  auto streams = streams_;
  lock.unlock();
  for (const auto& [handle, each] : streams) each->check_not_capturing();
  for (const auto& [handle, each] : streams) each->run_until(each->position());
  for (const auto& [handle, each] : streams) each->raise_failure();
}

void Device::reset() {
  std::unique_lock lock(mutex_);
  open = false;
  streams_ = {{nullptr, std::make_shared<Stream>()}};
  heap.free_all();
}

int Device::physical_id() const { return settings().physical_ids[id]; }

void expect_initialized() {
  expect(initialized, ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
}

}  // namespace emu

using namespace emu;

aclError aclInit(const char*) {
  return guarded(__func__, [] {
    settings();
    expect(!initialized.exchange(true), ACL_ERROR_REPEAT_INITIALIZE, "already initialised");
  });
}

aclError aclFinalize() {
  return guarded(__func__, [] {
    expect_initialized();
    initialized = false;
  });
}

const char* aclrtGetSocName() { return "Ascend910B1"; }

// The release whose rules the emulator follows.
aclError aclsysGetCANNVersion(aclCANNPackageName, aclCANNPackageVersion* version) {
  return guarded(__func__, [&] {
    expect(version, ACL_ERROR_INVALID_PARAM, "version is null");
    *version = {"8.1.RC1", "8", "1", "RC1", "", ""};
  });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return guarded(__func__, [&] {
    expect(count, ACL_ERROR_INVALID_PARAM, "count is null");
    *count = settings().devices;
  });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return guarded(__func__, [&] {
    current_device = &device_at(deviceId);
    current_device->open = true;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return guarded(__func__, [&] { device_at(deviceId).reset(); });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return guarded(__func__, [&] {
    expect(context, ACL_ERROR_INVALID_PARAM, "context is null");
    *context = &Device::current();
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return guarded(__func__, [&] {
    auto found = std::find_if(devices().begin(), devices().end(), [&](const Device& device) {
      return &device == context && device.open;
    });
    expect(found != devices().end(), ACL_ERROR_RT_CONTEXT_NULL, "the context does not exist");
    current_device = &*found;
  });
}

aclError aclrtSynchronizeDevice() {
  return guarded(__func__, [] { Device::current().synchronize(); });
}
