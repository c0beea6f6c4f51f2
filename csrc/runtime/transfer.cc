#include "runtime/transfer.h"

#include <cstring>
#include <mutex>

#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/status.h"
#include "runtime/trace.h"
#include "runtime/upload_order.h"

namespace npu {
namespace {

// An asynchronous copy needs pinned memory that stays untouched until the stream gets to it.
// Small uploads pass through a ring of such memory, which costs one wait per lap.
struct Ring {
  static constexpr size_t kBytes = 8 << 20;
  static constexpr size_t kLargestCopy = kBytes / 8;
  static constexpr size_t kAlignment = 64;

  void* take(int device, size_t bytes) {
    if (!memory) CANN_CALL(aclrtMallocHost, &memory, kBytes);
    if (used + bytes > kBytes) {
      wait_for_device(device);
      used = 0;
    }
    void* slot = static_cast<char*>(memory) + used;
    used += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    return slot;
  }

  std::recursive_mutex mutex;
  void* memory = nullptr;
  size_t used = 0;
};

Ring rings[kMaxDevices];

// False for an empty copy, whose pointers may be null.
bool begin(int device, size_t bytes, trace::Event event, const char* name = "") {
  if (bytes == 0) return false;
  flush();
  activate(device);
  raise_deferred();
  trace::record(event, name);
  return true;
}

}  // namespace

void copy_to_device(int device, aclrtStream stream, void* to, const void* from, size_t bytes) {
  if (!begin(device, bytes, trace::Event::HostToDevice)) return;
  if (Graph* graph = graph_of(stream)) {
    // Every replay reads the host memory again.
    void* pinned = nullptr;
    CANN_CALL(aclrtMallocHost, &pinned, bytes);
    graph->memory.emplace_back(std::memcpy(pinned, from, bytes), [device](void* memory) {
      if (is_open(device)) CANN(aclrtFreeHost)(memory);
    });
    CANN_CALL(aclrtMemcpyAsync, to, bytes, pinned, bytes, ACL_MEMCPY_HOST_TO_DEVICE, stream);
    return;
  }
  if (stream) follow_kernels(device, stream);
  if (stream && bytes <= Ring::kLargestCopy) {
    std::lock_guard lock(rings[device].mutex);
    void* pinned = std::memcpy(rings[device].take(device, bytes), from, bytes);
    CANN_CALL(aclrtMemcpyAsync, to, bytes, pinned, bytes, ACL_MEMCPY_HOST_TO_DEVICE, stream);
    return;
  }
  if (stream) synchronize_stream(device, stream);
  CANN_CALL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}

void copy_to_host(int device, aclrtStream stream, void* to, const void* from, size_t bytes) {
  if (!begin(device, bytes, trace::Event::DeviceToHost)) return;
  if (stream) synchronize_stream(device, stream);
  CANN_CALL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
}

void copy_on_device(int device, aclrtStream stream, void* to, const void* from, size_t bytes) {
  if (to == from || !begin(device, bytes, trace::Event::DeviceToDevice)) return;
  if (stream) {
    CANN_CALL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
  } else {
    CANN_CALL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE);
  }
}

void set_bytes(int device, aclrtStream stream, void* to, unsigned char value, size_t bytes) {
  if (!begin(device, bytes, trace::Event::Launch, "aclrtMemset")) return;
  if (stream) {
    CANN_CALL(aclrtMemsetAsync, to, bytes, value, bytes, stream);
  } else {
    CANN_CALL(aclrtMemset, to, bytes, value, bytes);
  }
}

}  // namespace npu
