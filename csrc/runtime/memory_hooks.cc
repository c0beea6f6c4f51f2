#include "runtime/device.h"
#include "runtime/flags.h"
#include "runtime/hooks.h"
#include "runtime/transfer.h"

namespace npu {
namespace {

// aclCreateTensor wants 32-byte alignment; 512 also suits the chip's memory transfers.
constexpr size_t kAlignment = 512;

// A null pointer makes Paddle release its cache, retry, and then raise MemoryError.
C_Status allocate(C_Device device, void** pointer, size_t bytes) {
  return raising([&] {
    *pointer = nullptr;
    if (bytes == 0) return;
    flags::refuse_paddle_nan_check();
    activate(device->id);
    aclError status = CANN(aclrtMalloc)(pointer, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (status != ACL_ERROR_RT_MEMORY_ALLOCATION) return check(status, "aclrtMalloc");
    CANN(aclGetRecentErrMsg)();  // Or the next failure would report this one too.
    *pointer = nullptr;
  });
}

// Paddle frees in stream order, while CANN frees at once.
template <class Free>
C_Status release(C_Device device, void* pointer, Free free) {
  if (!pointer || !is_open(device->id)) return C_SUCCESS;
  deferring([&] { wait_for_device(device->id); });
  return deferring(free);
}

template <auto copy>
C_Status copy_async(C_Device device, C_Stream stream, void* to, const void* from, size_t bytes) {
  return raising([&] { copy(device->id, stream, to, from, bytes); });
}

template <auto copy>
C_Status copy_now(C_Device device, void* to, const void* from, size_t bytes) {
  return copy_async<copy>(device, nullptr, to, from, bytes);
}

}  // namespace

void install_memory_hooks(C_DeviceInterface& hooks) {
  hooks.device_memory_allocate = allocate;
  hooks.device_memory_deallocate = [](C_Device device, void* pointer, size_t) {
    return release(device, pointer, [&] { CANN_CALL(aclrtFree, pointer); });
  };
  hooks.host_memory_allocate = [](C_Device device, void** pointer, size_t bytes) {
    return raising([&] {
      activate(device->id);
      *pointer = nullptr;
      if (bytes) CANN_CALL(aclrtMallocHost, pointer, bytes);
    });
  };
  hooks.host_memory_deallocate = [](C_Device device, void* pointer, size_t) {
    return release(device, pointer, [&] { CANN_CALL(aclrtFreeHost, pointer); });
  };
  hooks.device_memory_set = [](C_Device device, void* pointer, unsigned char value, size_t bytes) {
    return raising([&] {
      synchronize_device(device->id);
      set_bytes(device->id, nullptr, pointer, value, bytes);
    });
  };
  hooks.memory_copy_h2d = copy_now<copy_to_device>;
  hooks.memory_copy_d2h = copy_now<copy_to_host>;
  hooks.memory_copy_d2d = copy_now<copy_on_device>;
  hooks.async_memory_copy_h2d = copy_async<copy_to_device>;
  hooks.async_memory_copy_d2h = copy_async<copy_to_host>;
  hooks.async_memory_copy_d2d = copy_async<copy_on_device>;
  hooks.device_memory_stats = [](C_Device device, size_t* total, size_t* free) {
    return raising([&] {
      activate(device->id);
      CANN_CALL(aclrtGetMemInfo, ACL_HBM_MEM, free, total);
    });
  };
  hooks.device_min_chunk_size = [](C_Device, size_t* bytes) {
    *bytes = kAlignment;
    return C_SUCCESS;
  };
}

}  // namespace npu
