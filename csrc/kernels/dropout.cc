// Paddle's mask has a byte for each element, and its passes and composite gradients rely on that,
// so aclnnDropout, which packs bits, is of no use.
#include "kernels/common/arithmetic.h"
#include "kernels/common/random.h"

namespace npu {
namespace {

// In training `mask` says what is kept. For inference it is absent.
void apply(const Tensor& x, const Tensor& mask, double p, const std::string& mode, Output out) {
  bool upscales = mode == "upscale_in_train";
  if (p == 0 || (!mask && upscales)) {
    out.assign(x);
  } else if (p == 1) {
    fill(out.alloc(), 0);
  } else if (!mask) {
    aclnn::Muls(x, 1 - p, out);
  } else {
    Tensor kept = aclnn::Mul(x, mask, out);
    if (upscales) aclnn::Muls(kept, 1 / (1 - p), kept);
  }
}

void dropout(const Tensor& x, const Tensor& seed_tensor, const Scalar& probability, bool is_test,
             const std::string& mode, int64_t seed, bool fix_seed, Output out, Output mask) {
  double p = probability.real();
  require(p >= 0 && p <= 1, "the probability must be between 0 and 1, not ", p);
  if (is_test || !mask) return apply(x, {}, p, mode, out);
  Random random(seed_tensor ? item(seed_tensor).integer() : fix_seed ? seed : 0);
  apply(x, random.bernoulli(mask.retype(DType::UInt8).alloc(), 1 - p), p, mode, out);
}

void dropout_grad(const Tensor& mask, const Tensor& dout, const Scalar& p, bool is_test,
                  const std::string& mode, Output dx) {
  apply(dout, is_test ? Tensor() : mask, p.real(), mode, dx);
}

}  // namespace

NPU_KERNEL(dropout, dropout, kAllFloats).host_inputs({1});
NPU_KERNEL(dropout_grad, dropout_grad, kAllFloats);

}  // namespace npu
