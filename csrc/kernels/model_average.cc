// The running sums behind ModelAverage. Its counts of steps stay on the device.
#include "kernels/common/arithmetic.h"
#include "kernels/common/update.h"

namespace npu {
namespace {

Tensor count_of(const InOut& steps) {
  require(steps.in.numel() == 1, "a count must have one element, not shape ", steps.in.shape);
  return carry_over(steps).view({});
}

Tensor increment(const Tensor& count) { return aclnn::Adds(count, 1, 1, count); }

void average_accumulates(const Tensor& param, const Tensor& sum1, const Tensor& sum2,
                         const Tensor& sum3, const Tensor& summed_in, const Tensor& old_summed_in,
                         const Tensor& updates_in, double share, int64_t longest, int64_t shortest,
                         Output sum1_out, Output sum2_out, Output sum3_out, Output summed_out,
                         Output old_summed_out, Output updates_out) {
  // The recent sum is moved aside this often, before it grows too large to take small terms.
  constexpr int64_t kMostRecent = 16384;
  require(shortest <= longest, "min_average_window ", shortest, " is above max_average_window ",
          longest);
  Tensor recent = carry_over({sum1, sum1_out}), earlier = carry_over({sum2, sum2_out});
  Tensor window = carry_over({sum3, sum3_out});
  Tensor summed = increment(count_of({summed_in, summed_out}));
  Tensor updates = increment(count_of({updates_in, updates_out}));
  Tensor old_summed = count_of({old_summed_in, old_summed_out});

  Tensor moves = aclnn::RemainderTensorScalar(updates, kMostRecent) == 0;
  Tensor wanted = cast(cast(updates, DType::Float32) * share, summed.dtype);
  Tensor closes = (summed >= shortest) & ((summed >= longest) | (summed >= wanted));
  Tensor total = aclnn::Add(recent, param, 1, recent) + earlier;
  aclnn::SWhere(closes, total, window, window);
  fill_where(aclnn::SWhere(moves, total, earlier, earlier), closes, 0.0);
  fill_where(recent, moves | closes, 0.0);
  aclnn::SWhere(closes, summed, old_summed, old_summed);
  fill_where(summed, closes, 0);
}

}  // namespace

NPU_KERNEL(average_accumulates, average_accumulates, kAllFloats);

}  // namespace npu
