// Poisson and binomial samples. aclnn has neither, so each element is drawn in two ways, by
// inversion and by Hörmann's transformed rejection, and its mean decides which one counts.
#include <cmath>

#include "kernels/common/random.h"
#include "kernels/common/reduction.h"

namespace npu {
namespace {

// Below this mean, a count reaches kTerms less than once in 10**12. From it on, a candidate passes
// with probability 0.7 or more, so that all fail less than once in 10**10.
constexpr double kSmallMean = 10;
constexpr int64_t kTerms = 40, kCandidates = 20;
// Bounds the temporaries, which have a row for each term or candidate.
constexpr int64_t kChunk = 1 << 17;

Tensor uniform_rows(int64_t rows, const Tensor& like) {
  return Random().uniform(empty({rows, like.numel()}, like.dtype), 0, 1);
}

// The logarithm of a Poisson probability, by Stirling's series, so that no large terms cancel.
Tensor log_poisson(const Tensor& k, const Tensor& mean) {
  Tensor n = k + 1, excess = n - mean, inverse = aclnn::Reciprocal(n);
  Tensor series = inverse * (1.0 / 12 - inverse * inverse * (1.0 / 360));
  return excess - k * aclnn::Log1p(excess / mean) - aclnn::Log(n * (2 * M_PI)) * 0.5 - series;
}

// `ratio(k)` is the probability of k + 1 over that of k.
template <class Ratio>
Tensor by_inversion(const Tensor& like, Ratio ratio) {
  Tensor k = aclnn::Arange(0, kTerms, 1, empty({kTerms}, DType::Float32)).unsqueeze(1);
  Tensor steps = aclnn::Log(aclnn::ClampMin(ratio(k), 1e-30));
  Tensor levels = running_sum(aclnn::Exp(running_sum(steps, 0, true)), 0);
  Tensor drawn = uniform_rows(1, like) * levels.narrow(0, kTerms - 1, 1);
  return sum_over(cast(levels < drawn, like.dtype), {0}, true);
}

// a, b and c shape the hat, and `log_density(k)` is scaled to lie just under it.
template <class LogDensity>
Tensor by_rejection(const Tensor& a, const Tensor& b, const Tensor& c, LogDensity log_density) {
  Tensor u = uniform_rows(kCandidates, a) - 0.5, margin = 0.5 - aclnn::Abs(u);
  Tensor k = aclnn::Floor((a * 2 / margin + b) * u + c);
  Tensor height = aclnn::Log(uniform_rows(kCandidates, a) / (a / (margin * margin) + b));
  Tensor passes = cast((k >= 0) & (height < log_density(k)), DType::Float32);
  return gathered(k, 0, aclnn::ArgMax(passes, 0, true, empty(a.shape, DType::Int64)));
}

Tensor draw_poisson(const Tensor& mean) {
  Tensor few = by_inversion(mean, [&](const Tensor& k) { return mean / (k + 1); });
  Tensor b = aclnn::Sqrt(mean) * 2.53 + 0.931;
  Tensor log_area = aclnn::Log(aclnn::Reciprocal(b - 3.4) * 1.1328 + 1.1239);
  Tensor many = by_rejection(b * 0.02483 - 0.059, b, mean + 0.43,
                             [&](const Tensor& k) { return log_poisson(k, mean) - log_area; });
  return aclnn::SWhere(mean < kSmallMean, few, many, empty_like(mean));
}

// Counts whichever of success and failure is rarer.
Tensor draw_binomial(const Tensor& trials, const Tensor& success) {
  Tensor p = aclnn::ClampMin(aclnn::Minimum(success, 1 - success), 0), q = 1 - p;
  Tensor mean = trials * p, odds = p / q;
  Tensor few = by_inversion(mean, [&](const Tensor& k) { return (trials - k) / (k + 1) * odds; });
  auto log_weight = [&](const Tensor& k) {
    return log_poisson(k, mean) + log_poisson(trials - k, trials * q);
  };
  Tensor deviation = aclnn::Sqrt(mean * q), b = deviation * 2.53 + 1.15;
  Tensor log_area = aclnn::Log((aclnn::Reciprocal(b) * 5.1 + 2.83) * deviation) +
                    log_weight(aclnn::Floor(mean + p));
  Tensor many = by_rejection(b * 0.0248 + p * 0.01 - 0.0873, b, mean + 0.5, [&](const Tensor& k) {
    return masked_fill(log_weight(k) - log_area, k > trials, -INFINITY);
  });
  Tensor rare = aclnn::SWhere(mean < kSmallMean, few, many, empty_like(mean));
  return aclnn::SWhere(success > 0.5, trials - rare, rare, empty_like(mean));
}

template <class Draw, class... Parameters>
void in_chunks(const Output& out, Draw draw, const Parameters&... parameters) {
  Tensor counts = out.alloc().view({1, out.shape().product()});
  for (int64_t at = 0; at < counts.numel(); at += kChunk) {
    auto cut = [&](const Tensor& x) {
      return x.view(counts.shape).slice(1, at, std::min(at + kChunk, counts.numel()));
    };
    copy(cut(counts), draw(widen(cut(parameters))...));
  }
}

void poisson(const Tensor& mean, Output out) { in_chunks(out, draw_poisson, contiguous(mean)); }

void binomial(const Tensor& trials, const Tensor& success, Output out) {
  require(trials.shape == success.shape, "count and prob have shapes ", trials.shape, " and ",
          success.shape);
  in_chunks(out.retype(DType::Int64), draw_binomial, contiguous(trials), contiguous(success));
}

}  // namespace

NPU_KERNEL(poisson, poisson, kAllFloats);
NPU_KERNEL(binomial, binomial, kAllFloats);

}  // namespace npu
