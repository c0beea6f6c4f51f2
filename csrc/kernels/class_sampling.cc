// Samples the classes that a large classifier trains on in one step.
#include "kernels/common/indexing.h"
#include "kernels/common/random.h"
#include "kernels/common/reduction.h"

namespace npu {
namespace {

// The classes of the labels in rising order, then others at random.
void class_center_sample(const Tensor& label, int64_t classes, int64_t samples, int64_t, int64_t,
                         int64_t ranks, bool fix_seed, int64_t seed, Output remapped,
                         Output sampled) {
  require(samples > 0 && samples <= classes, "cannot sample ", samples, " of ", classes,
          " classes");
  require(ranks == 1, "the classes cannot be split over ", ranks, " ranks");
  if (classes > 1 << 23) fall_back("more than 2**23 classes");  // They are sorted in float32.
  Tensor present = put_at(zeros({classes}, DType::Int32), 0, {in_range(label, classes)},
                          full({}, 1, DType::Int32));
  Tensor used = present > 0;
  int64_t count = std::max(samples, count_set(used));
  Tensor shuffled = Random(fix_seed ? seed : 0).permutation(empty({classes}, DType::Int64));
  Tensor keys = aclnn::SWhere(used, positions(classes), shuffled + classes, empty_like(shuffled));
  Tensor order = Sorted(cast(keys, DType::Float32), 0).order;
  remapped.retype(label.dtype).assign(take_at(running_sum(present, 0, true), 0, {label}));
  sampled.resize({count}).retype(label.dtype).assign(order.narrow(0, 0, count));
}

}  // namespace

NPU_KERNEL(class_center_sample, class_center_sample, DType::Int32 | DType::Int64);

}  // namespace npu
