// Kernels of tensor parallelism, where each rank holds one range of the vocabulary.
#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// Paddle's built-in kernel hands one_hot the labels of other ranks, which it refuses.
void c_softmax_with_cross_entropy_grad(const Tensor& softmax, const Tensor& label,
                                       const Tensor& dloss, int64_t ignore_index, int64_t rank,
                                       int64_t, Output dlogits) {
  int64_t classes = softmax.size(-1);
  Ints column = softmax.shape.with(-1, 1);
  Tensor labels = label.reshape(column);
  Tensor own =
      aclnn::Arange(rank * classes, (rank + 1) * classes, 1, empty({classes}, label.dtype));
  Tensor weight = masked_fill(dloss.reshape(column), labels == ignore_index, 0);
  aclnn::Mul(softmax - cast(labels == own, softmax.dtype), weight, dlogits);
}

}  // namespace

NPU_KERNEL(c_softmax_with_cross_entropy_grad, c_softmax_with_cross_entropy_grad, kAllFloats);

}  // namespace npu
