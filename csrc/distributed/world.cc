#include "distributed/world.h"

#include "launch/call.h"
#include "launch/dense.h"
#include "paddle/phi/core/distributed/collective/process_group.h"
#include "paddle/phi/core/distributed/xccl_comm_context.h"

namespace npu {

void sum_over_ranks(const Tensor& x) {
  auto groups = phi::distributed::ProcessGroupMapFromGid::getInstance();
  if (!groups->has(0) || groups->get(0)->GetSize() == 1) return;
  phi::DenseTensor dense;
  Output(&dense).share(x);
  groups->get(0)->AllReduce(&dense, dense, {phi::distributed::ReduceOp::SUM}, /*sync_op=*/true,
                            /*use_calc_stream=*/true);
}

void reduce_over_kernel_group(const Tensor& x, Reduction how) {
  const Call& call = Call::current();
  auto* group = static_cast<phi::distributed::XCCLCommContext*>(call.context().GetCommContext());
  require(group, "Paddle gave the kernel no communicator");
  static_cast<const Communicator*>(group->GetXcclComm())
      ->all_reduce({x.address(), size_t(x.numel()), x.dtype}, x.address(), how, call.stream());
}

}  // namespace npu
