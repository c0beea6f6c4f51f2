#include "launch/group_context.h"

#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/distributed/xccl_comm_context.h"

// CommContextManager::device_id, whose setter does nothing in a build without CUDA.
extern int paddle_group_device asm("_ZN3phi11distributed18CommContextManager9device_idE");

namespace npu {

void request_group_context(int device) { paddle_group_device = device; }

void complete_group_context(const phi::DeviceContext& context) {
  auto* group = static_cast<phi::distributed::XCCLCommContext*>(context.GetCommContext());
  if (!group || group->GetDevContext() != &context) return;
  auto* own =
      static_cast<phi::CustomContext*>(phi::DeviceContextPool::Instance().Get(context.GetPlace()));
  phi::CustomContext& theirs = *group->GetDevContext();
  theirs.SetStream(own->GetStream());
  theirs.SetAllocator(&own->GetAllocator());
  theirs.SetZeroAllocator(&own->GetZeroAllocator());
  theirs.SetHostAllocator(&own->GetHostAllocator());
  theirs.SetHostZeroAllocator(&own->GetHostZeroAllocator());
}

}  // namespace npu
