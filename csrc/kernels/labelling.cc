// Labelling of sequences: CTC loss and Viterbi decoding.
#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

int64_t largest(const Ints& values) {
  return values.empty() ? 0 : *std::max_element(values.begin(), values.end());
}

// The losses, and their gradient with respect to the logits. No length may be 0.
// As in warp-ctc, labels that do not fit in their sequence have loss 0 and no gradient.
std::pair<Tensor, Tensor> ctc(const Tensor& log_p, const Tensor& label, const Ints& steps,
                              const Ints& lengths, int64_t blank) {
  int64_t batch = log_p.size(1);
  Tensor losses = empty({batch}, log_p.dtype);
  Tensor alpha = empty({batch, log_p.size(0), (2 * largest(lengths) + 8) / 8 * 8}, log_p.dtype);
  aclnn::CtcLoss(log_p, label, steps, lengths, blank, false, losses, alpha);
  Tensor gradient = aclnn::CtcLossBackward(full({batch}, 1, log_p.dtype), log_p, label, steps,
                                           lengths, losses, alpha, blank, true, empty_like(log_p));
  return {masked_fill(losses, losses == INFINITY, 0), gradient};
}

// A sequence without labels has one path, of blanks alone. `log_p` is [steps, classes].
void only_blanks(const Tensor& log_p, int64_t blank, const Tensor& loss, const Tensor& gradient) {
  aclnn::Neg(sum_over(log_p.select(1, blank), {0}), loss);
  Tensor blanks = aclnn::Exp(log_p, gradient.narrow(0, 0, log_p.size(0))).select(1, blank);
  aclnn::Subs(blanks, 1, 1, blanks);
  fill(gradient.slice(0, log_p.size(0), gradient.size(0)), 0);
}

// aclnn takes the lengths on the host, so reading them waits for the stream unless they are there.
void warpctc(const Tensor& logits, const Tensor& label, const Tensor& logits_length,
             const Tensor& label_length, int64_t blank, bool, Output loss, Output gradient) {
  if (!logits_length || !label_length) fall_back("sequences that a LoD delimits");
  require(logits.rank() == 3 && logits.numel() > 0, "the logits have shape ", logits.shape);
  const Ints steps = download_ints(logits_length), lengths = download_ints(label_length);
  require(steps.size() == logits.size(1) && lengths.size() == steps.size(),
          "each sequence needs two lengths");
  // aclnn takes nothing empty, so such a sequence runs as one step with one label, and is redone.
  Ints redone, used_steps = steps, used_lengths = lengths;
  Tensor labels = label.numel() ? label : zeros({steps.size(), 1}, label.dtype);
  for (int64_t n = 0; n < steps.size(); ++n) {
    if (steps[n] && lengths[n]) continue;
    if (redone.empty()) labels = clone(labels);
    fill(labels.select(0, n), (blank + 1) % logits.size(2));
    used_steps[n] = used_lengths[n] = 1;
    redone.push_back(n);
  }
  Tensor log_p = aclnn::LogSoftmax(widen(logits), 2);
  auto [losses, slopes] = ctc(log_p, labels, used_steps, used_lengths, blank);
  for (int64_t n : redone) {
    only_blanks(log_p.select(1, n).narrow(0, 0, steps[n]), blank, losses.select(0, n),
                slopes.select(1, n));
  }
  loss.resize({steps.size(), 1}).assign(losses);
  gradient.resize(logits.shape).retype(logits.dtype).assign(slopes);
}

void warpctc_grad(const Tensor&, const Tensor& logits_length, const Tensor& gradient,
                  const Tensor& dloss, int64_t, bool norm_by_times, Output dlogits) {
  if (!logits_length) fall_back("sequences that a LoD delimits");
  Tensor scale = widen(dloss).reshape({-1, 1});
  if (norm_by_times) scale = scale / cast(logits_length, scale.dtype).reshape({-1, 1});
  dlogits.assign(gradient * scale);
}

// The position of the largest entry along axis 1, and that entry.
std::pair<Tensor, Tensor> best(const Tensor& x) {
  Ints shape = x.shape.with(1, 1);
  Tensor index = aclnn::ArgMax(x, 1, true, empty(shape, DType::Int64));
  return {index, aclnn::Gather(x, 1, index, empty(shape, x.dtype))};
}

// With `has_ends`, the last two rows of `transitions` score stopping and starting.
void viterbi_decode(const Tensor& emissions, const Tensor& transitions, const Tensor& lengths,
                    bool has_ends, Output scores, Output path) {
  int64_t batch = emissions.size(0), tags = emissions.size(2);
  int64_t longest = std::min(largest(download_ints(lengths)), emissions.size(1));
  scores.retype(emissions.dtype);
  Tensor result = path.resize({batch, longest}).retype(DType::Int64).alloc();
  if (emissions.numel() == 0) return void(fill(scores.alloc(), 0));
  Tensor length = lengths.reshape({batch, 1}), totals = widen(emissions.select(1, 0));
  if (has_ends) totals = totals + transitions.select(0, tags - 1);
  Tensors previous(longest), running(longest);
  for (int64_t t = 0; t < longest; ++t) running[t] = length > t;
  for (int64_t t = 1; t < longest; ++t) {
    auto [from, total] = best(totals.unsqueeze(2) + transitions);
    previous[t] = from.select(1, 0);
    totals = aclnn::SWhere(running[t], total.select(1, 0) + emissions.select(1, t), totals);
  }
  if (has_ends)
    totals = aclnn::SWhere(length > 0, totals + transitions.select(0, tags - 2), totals);
  auto [tag, score] = best(totals);
  scores.assign(score);
  for (int64_t t = longest - 1; t >= 0; --t) {
    aclnn::Mul(tag, running[t], result.narrow(1, t, 1));
    if (t)
      tag = aclnn::SWhere(running[t], aclnn::Gather(previous[t], 1, tag, empty_like(tag)), tag);
  }
}

}  // namespace

NPU_KERNEL(warpctc, warpctc, kAllFloats).host_inputs({2, 3});
NPU_KERNEL(warpctc_grad, warpctc_grad, kAllFloats);
NPU_KERNEL(viterbi_decode, viterbi_decode, kAllFloats);

}  // namespace npu
