// Cross entropy under tensor parallelism, where each rank holds one range of the classes.
// Paddle's built-in kernels fail on float16, and on labels that belong to other ranks.
#include "distributed/world.h"
#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// True at each row's label, if this rank holds it.
Tensor at_label(const Tensor& labels, int64_t classes, int64_t rank) {
  Tensor own = empty({classes}, labels.dtype);
  return labels == aclnn::Arange(rank * classes, (rank + 1) * classes, 1, own);
}

void c_softmax_with_cross_entropy(const Tensor& logits, const Tensor& label, int64_t ignore_index,
                                  int64_t rank, int64_t, Output softmax, Output loss) {
  Ints column = logits.shape.with(-1, 1), last = {logits.rank() - 1};
  Tensor x = widen(logits), labels = label.reshape(column);
  Tensor largest = aclnn::Amax(x, last, true, empty(column, x.dtype));
  reduce_over_kernel_group(largest, Reduction::Max);
  Tensor shifted = x - largest, exponentials = aclnn::Exp(shifted);
  Tensor sums = empty(Ints{2} + column, x.dtype);
  copy(sums.select(0, 0), sum_over(exponentials, last, true));
  copy(sums.select(0, 1),
       sum_over(masked_fill(shifted, ~at_label(labels, x.size(-1), rank), 0), last, true));
  reduce_over_kernel_group(sums, Reduction::Sum);
  softmax.retype(x.dtype), loss.retype(x.dtype);  // InferMeta says float32 for float64 too.
  softmax.assign(exponentials / sums.select(0, 0));
  Tensor losses = aclnn::Log(sums.select(0, 0)) - sums.select(0, 1);
  loss.assign(masked_fill(losses, labels == ignore_index, 0));
}

void c_softmax_with_cross_entropy_grad(const Tensor& softmax, const Tensor& label,
                                       const Tensor& dloss, int64_t ignore_index, int64_t rank,
                                       int64_t, Output dlogits) {
  Ints column = softmax.shape.with(-1, 1);
  Tensor labels = label.reshape(column);
  Tensor weight = masked_fill(dloss.reshape(column), labels == ignore_index, 0);
  Tensor target = cast(at_label(labels, softmax.size(-1), rank), softmax.dtype);
  aclnn::Mul(softmax - target, weight, dlogits.retype(softmax.dtype));
}

}  // namespace

NPU_KERNEL(c_softmax_with_cross_entropy, c_softmax_with_cross_entropy, kAllFloats);
// Paddle picks this one by the loss's dtype, which is float32 for half logits.
NPU_KERNEL(c_softmax_with_cross_entropy_grad, c_softmax_with_cross_entropy_grad,
           kAllFloats - kHalves);

}  // namespace npu
