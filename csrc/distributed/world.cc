#include "distributed/world.h"

#include "launch/dense.h"
#include "launch/output.h"
#include "paddle/phi/core/distributed/collective/process_group.h"

namespace npu {

void sum_over_ranks(const Tensor& x) {
  auto groups = phi::distributed::ProcessGroupMapFromGid::getInstance();
  if (!groups->has(0) || groups->get(0)->GetSize() == 1) return;
  phi::DenseTensor dense;
  Output(&dense).share(x);
  groups->get(0)->AllReduce(&dense, dense, {phi::distributed::ReduceOp::SUM}, /*sync_op=*/true,
                            /*use_calc_stream=*/true);
}

}  // namespace npu
