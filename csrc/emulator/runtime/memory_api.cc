// aclrt's allocation, copy and memset functions.
#include <cstring>

#include "emulator/runtime/capture.h"
#include "emulator/runtime/device.h"
#include "emulator/runtime/settings.h"

using namespace emu;

namespace {

// The host address behind one side of a copy, which must be the kind of memory that it claims.
char* side(const void* address, size_t bytes, bool on_device, bool asynchronous) {
  expect(address, ACL_ERROR_INVALID_PARAM, "an address is null");
  if (on_device) {
    expect(Device::current().heap.holds(address, bytes), ACL_ERROR_RT_PARAM_INVALID, bytes,
           " bytes do not lie within one allocation of the current device");
    return host_address(address);
  }
  expect(!is_device_address(address), ACL_ERROR_RT_PARAM_INVALID,
         "a device address was given as host memory");
  expect(!asynchronous || is_pinned(address, bytes), ACL_ERROR_RT_PARAM_INVALID,
         "an asynchronous copy needs host memory from aclrtMallocHost");
  return const_cast<char*>(static_cast<const char*>(address));
}

Work plan_copy(void* dst, size_t room, const void* src, size_t count, aclrtMemcpyKind kind,
               bool asynchronous) {
  Device::current();
  expect(count <= room, ACL_ERROR_RT_PARAM_INVALID, "count ", count, " exceeds destMax ", room);
  expect(kind >= ACL_MEMCPY_HOST_TO_HOST && kind <= ACL_MEMCPY_DEVICE_TO_DEVICE,
         ACL_ERROR_INVALID_PARAM, "unknown kind of copy");
  expect(!asynchronous || kind != ACL_MEMCPY_HOST_TO_HOST, ACL_ERROR_RT_PARAM_INVALID,
         "a copy within the host cannot be asynchronous");
  bool both = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
  char* to = side(dst, count, both || kind == ACL_MEMCPY_HOST_TO_DEVICE, asynchronous);
  char* from = side(src, count, both || kind == ACL_MEMCPY_DEVICE_TO_HOST, asynchronous);
  expect(to + count <= from || from + count <= to, ACL_ERROR_RT_PARAM_INVALID,
         "the source and the destination overlap");
  return [=] { std::memcpy(to, from, count); };
}

Work plan_memset(void* address, size_t room, int32_t value, size_t count) {
  expect(count <= room, ACL_ERROR_RT_PARAM_INVALID, "count ", count, " exceeds maxCount ", room);
  char* to = side(address, count, !is_pinned(address, count), true);
  return [=] { std::memset(to, value, count); };
}

void expect_request(void** result, size_t size) {
  expect(result && size > 0, ACL_ERROR_INVALID_PARAM, "the pointer is null or the size is 0");
  Device::current();
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  return guarded(__func__, [&] {
    expect_request(devPtr, size);
    *devPtr = Device::current().heap.allocate(size);
  });
}

aclError aclrtFree(void* devPtr) {
  return guarded(__func__, [&] { Device::current().heap.free(devPtr); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return guarded(__func__, [&] {
    expect_request(hostPtr, size);
    *hostPtr = allocate_pinned(size);
  });
}

aclError aclrtFreeHost(void* hostPtr) {
  return guarded(__func__, [&] { free_pinned(hostPtr); });
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
  return guarded(__func__, [&] {
    expect(free && total, ACL_ERROR_INVALID_PARAM, "a result pointer is null");
    *total = settings().memory_bytes;
    *free = *total - Device::current().heap.used();
  });
}

// The synchronous forms do not wait for any stream.
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  return guarded(__func__, [&] {
    check_allowed_during_capture();
    plan_copy(dst, destMax, src, count, kind, false)();
  });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return guarded(__func__, [&] {
    check_allowed_during_capture();
    plan_memset(devPtr, maxCount, value, count)();
  });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return guarded(__func__, [&] {
    Work copy = plan_copy(dst, destMax, src, count, kind, true);
    Device::current().stream(stream)->enqueue("aclrtMemcpyAsync", std::move(copy));
  });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  return guarded(__func__, [&] {
    Work set = plan_memset(devPtr, maxCount, value, count);
    Device::current().stream(stream)->enqueue("aclrtMemsetAsync", std::move(set));
  });
}
