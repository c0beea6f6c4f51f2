#include <numeric>

#include "runtime/device.h"
#include "runtime/flags.h"
#include "runtime/hooks.h"

namespace npu {
namespace {

thread_local int selected = 0;

C_Status supported(C_Device, bool* answer) {
  *answer = true;
  return C_SUCCESS;
}

}  // namespace

int selected_device() { return selected; }

void install_device_hooks(C_DeviceInterface& hooks) {
  hooks.finalize = [] { return deferring(shut_down); };
  hooks.get_device_count = [](size_t* count) {
    *count = device_count();
    return C_SUCCESS;
  };
  hooks.get_device_list = [](size_t* devices) {
    std::iota(devices, devices + device_count(), 0);
    return C_SUCCESS;
  };
  // Every other hook names its device, so selecting one opens nothing.
  hooks.set_device = [](C_Device device) {
    selected = device->id;
    if (is_open(selected)) flags::refuse_paddle_nan_check();
    return C_SUCCESS;
  };
  hooks.get_device = [](C_Device device) {
    device->id = selected;
    return C_SUCCESS;
  };
  hooks.synchronize_device = [](C_Device device) {
    return raising([&] { synchronize_device(device->id); });
  };
  hooks.is_float16_supported = supported;
  hooks.is_bfloat16_supported = supported;
}

}  // namespace npu
