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

const Communicator& kernel_group() {
  auto* group = Call::current().context().GetCommContext();
  require(group, "Paddle gave the kernel no communicator");
  return *static_cast<const Communicator*>(
      static_cast<phi::distributed::XCCLCommContext*>(group)->GetXcclComm());
}

void reduce_over_kernel_group(const Tensor& x, Reduction how) {
  kernel_group().all_reduce(buffer_of(x), x.address(), how, Call::current().stream());
}

}  // namespace npu
