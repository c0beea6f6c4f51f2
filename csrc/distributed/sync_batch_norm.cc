// Batch normalisation with the statistics of all ranks' batches, which may differ in size.
#include "distributed/world.h"
#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// A view with the channels last, where per-channel vectors broadcast.
Tensor channels_last(const Tensor& x, const std::string& layout) {
  require(x.rank() >= 2, "batch normalisation needs at least two axes, not shape ", x.shape);
  return layout.back() == 'C' ? x : x.movedim(1, -1);
}

Tensor channel_sums(const Tensor& x) { return sum_over(x, Ints::range(0, x.rank() - 1)); }

// Row i is the mean of terms[i] per channel, over every rank's elements.
Tensor global_means(const Tensors& terms) {
  int64_t rows = terms.size(), channels = terms[0].size(-1);
  Tensor sums = full({rows + 1, channels}, terms[0].shape.slice(0, -1).product(), DType::Float32);
  for (int64_t i = 0; i < rows; ++i) copy(sums.select(0, i), channel_sums(terms[i]));
  sum_over_ranks(sums);
  return sums.narrow(0, 0, rows) / sums.select(0, rows);
}

bool uses_batch_statistics(bool is_test, bool use_global_stats, bool trainable_statistics) {
  return !use_global_stats && (!is_test || trainable_statistics);
}

// Paddle's convention: the momentum weighs the old value, and the variance is the biased one.
void sync_batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_variance,
                     const Tensor& scale, const Tensor& bias, bool is_test, double momentum,
                     double epsilon, const std::string& layout, bool use_global_stats,
                     bool trainable_statistics, Output y, Output mean_out, Output variance_out,
                     Output saved_mean, Output saved_inverse_std, Output reserve_space) {
  bool training = uses_batch_statistics(is_test, use_global_stats, trainable_statistics);
  Tensor values = widen(channels_last(x, layout));
  Tensor mean = training ? global_means({values}).select(0, 0) : running_mean;
  Tensor centred = values - mean;
  Tensor variance = training ? global_means({centred * centred}).select(0, 0) : running_variance;
  Tensor inverse_std = aclnn::Rsqrt(variance + epsilon);
  copy(channels_last(y.alloc(), layout), centred * (inverse_std * scale) + bias);
  saved_mean.resize(mean.shape).retype(DType::Float32).assign(mean);
  saved_inverse_std.resize(mean.shape).retype(DType::Float32).assign(inverse_std);
  reserve_space.resize({0}).alloc();
  mean_out.assign(training ? aclnn::Lerps(mean, running_mean, momentum) : running_mean);
  variance_out.assign(training ? aclnn::Lerps(variance, running_variance, momentum)
                               : running_variance);
}

// The parameters' gradients are this rank's alone: DataParallel averages them.
void sync_batch_norm_grad(const Tensor& x, const Tensor& scale, const Tensor&, const Tensor& mean,
                          const Tensor& inverse_std, const Tensor&, const Tensor& dy, double,
                          double, const std::string& layout, bool is_test, bool use_global_stats,
                          bool trainable_statistics, Output dx, Output dscale, Output dbias) {
  Tensor normed = (widen(channels_last(x, layout)) - mean) * inverse_std;
  Tensor gradient = widen(channels_last(dy, layout));
  Tensor weighted = gradient * normed;
  if (dscale) dscale.assign(channel_sums(weighted));
  if (dbias) dbias.assign(channel_sums(gradient));
  if (!dx) return;
  if (uses_batch_statistics(is_test, use_global_stats, trainable_statistics)) {
    Tensor means = global_means({gradient, weighted});
    gradient = gradient - means.select(0, 0) - normed * means.select(0, 1);
  }
  copy(channels_last(dx.alloc(), layout), gradient * (inverse_std * scale));
}

}  // namespace

NPU_KERNEL(sync_batch_norm, sync_batch_norm, kFloats);
NPU_KERNEL(sync_batch_norm_grad, sync_batch_norm_grad, kFloats);

}  // namespace npu
