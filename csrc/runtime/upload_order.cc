#include "runtime/upload_order.h"

#include <mutex>

#include "runtime/capture.h"
#include "runtime/status.h"

namespace npu {
namespace {

std::mutex mutex;
aclrtEvent events[kMaxDevices];

}  // namespace

std::atomic<aclrtStream> kernel_streams[kMaxDevices];

void forget_stream(int device, aclrtStream stream) {
  std::lock_guard lock(mutex);
  kernel_streams[device].compare_exchange_strong(stream, nullptr);
}

void follow_kernels(int device, aclrtStream stream) {
  std::lock_guard lock(mutex);
  aclrtStream kernels = kernel_streams[device].load();
  // A captured graph keeps its memory to itself.
  if (!kernels || kernels == stream || graph_of(kernels)) return;
  aclrtEvent& event = events[device];
  if (!event) CANN_CALL(aclrtCreateEventExWithFlag, &event, ACL_EVENT_SYNC);
  CANN_CALL(aclrtRecordEvent, event, kernels);
  CANN_CALL(aclrtStreamWaitEvent, stream, event);
}

}  // namespace npu
