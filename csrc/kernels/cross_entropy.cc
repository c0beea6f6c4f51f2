// Losses over classes: cross entropy and negative log likelihood.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

// Paddle's stand-in for log(0), which a soft label of 0 cancels.
constexpr double kLogOfZero = -1e20;

// A class for each position of a tensor of `shape`, whose classes run along `axis`.
class HardLabels {
 public:
  HardLabels(const Tensor& label, const Ints& shape, int64_t axis, int64_t ignore_index)
      : shape_(shape), axis_(axis) {
    require(is_integral(label.dtype), "hard labels must be integers, not ", label.dtype);
    Tensor classes = cast(label, DType::Int64).reshape(shape.with(axis, 1));
    ignored_ = classes == ignore_index;
    index_ = in_range(masked_fill(classes, ignored_, 0), shape[axis]);
  }

  // The entry of each position's class. The axis stays, with one entry.
  Tensor pick(const Tensor& x) const {
    return aclnn::Gather(x, axis_, index_, empty(index_.shape, x.dtype));
  }
  // The entry of each position's class in a vector over the classes, or ones if that is absent.
  Tensor look_up(const Tensor& table, DType dtype) const {
    if (!table) return full(index_.shape, 1, dtype);
    Tensor found = empty({index_.numel()}, table.dtype);
    return cast(aclnn::IndexSelect(table, 0, index_.reshape({-1}), found), dtype)
        .view(index_.shape);
  }
  // The reverse of pick: `values` at those entries, added to zeros or to the temporary `base`.
  Tensor place(const Tensor& values, Tensor base = {}) const {
    if (!base) base = zeros(shape_, values.dtype);
    return aclnn::ScatterAdd(base, axis_, index_, values, base);
  }
  // Picked values, with 0 at the ignored positions.
  Tensor counted(const Tensor& values) const {
    return masked_fill(values.shape == index_.shape ? values : values.reshape(index_.shape),
                       ignored_, 0);
  }

 private:
  Ints shape_;
  int64_t axis_;
  Tensor ignored_;
  Tensor index_;
};

Tensor safe_log(const Tensor& p) { return aclnn::ClampMin(aclnn::Log(p), kLogOfZero); }

// The cross entropy from logarithms of probabilities.
Tensor entropy(const Tensor& log_p, const Tensor& label, bool soft, int64_t ignore_index,
               int64_t axis) {
  if (soft) {
    return -sum_over(aclnn::ClampMin(log_p, kLogOfZero) * label.reshape(log_p.shape), {axis}, true);
  }
  HardLabels labels(label, log_p.shape, axis, ignore_index);
  return labels.counted(-labels.pick(log_p));
}

// Its gradient with respect to the probabilities.
Tensor entropy_grad(const Tensor& p, const Tensor& label, const Tensor& dloss, bool soft,
                    int64_t ignore_index, int64_t axis) {
  Tensor scale = -widen(dloss).reshape(p.shape.with(axis, 1));
  if (soft) return scale * label.reshape(p.shape) / p;
  HardLabels labels(label, p.shape, axis, ignore_index);
  return labels.place(labels.counted(scale / labels.pick(p)));
}

// Whether aclnnCrossEntropyLoss and its gradient serve. The limits are those that torch_npu
// documents for them.
bool fuses(const Tensor& x, const Tensor& label, int64_t ignore_index, int64_t axis) {
  return x.dtype != DType::Float64 && is_integral(label.dtype) && axis == x.rank() - 1 &&
         ignore_index < x.size(-1) && label.numel() <= 200000;
}

Tensor classes_of(const Tensor& label) { return cast(label, DType::Int64).reshape({-1}); }

void with_softmax(const Tensor& logits, const Tensor& label, bool soft, bool use_softmax, bool,
                  int64_t ignore_index, int64_t axis, Output softmax, Output loss) {
  axis = wrap_axis(axis, logits.rank());
  if (logits.numel() == 0) {
    softmax.alloc();
    fill(loss.alloc(), 0);
  } else if (!use_softmax) {
    loss.assign(entropy(safe_log(widen(logits)), label, soft, ignore_index, axis));
    softmax.assign(logits);
  } else if (!soft && fuses(logits, label, ignore_index, axis)) {
    Tensor rows = as_rows(widen(logits)), log_p = empty_like(rows);
    auto per_row = [&] { return empty({rows.size(0)}, rows.dtype); };
    Tensor losses = per_row(), classes = classes_of(label);
    in_range(classes * (classes != ignore_index), rows.size(1));
    aclnn::CrossEntropyLoss(rows, classes, {}, "none", ignore_index, 0, 0, false, losses, log_p,
                            per_row(), per_row());
    loss.assign(losses);
    softmax.assign(aclnn::Exp(log_p));
  } else {
    Tensor log_p = aclnn::LogSoftmax(widen(logits), axis);
    loss.assign(entropy(log_p, label, soft, ignore_index, axis));
    softmax.assign(aclnn::Exp(log_p));
  }
}

void with_softmax_grad(const Tensor& label, const Tensor& softmax, const Tensor& dloss, bool soft,
                       bool use_softmax, bool, int64_t ignore_index, int64_t axis, Output dlogits) {
  if (softmax.numel() == 0) return void(dlogits.alloc());
  axis = wrap_axis(axis, softmax.rank());
  if (!use_softmax) {
    dlogits.assign(entropy_grad(softmax, label, dloss, soft, ignore_index, axis));
  } else if (soft) {
    dlogits.assign((widen(softmax) - label.reshape(softmax.shape)) *
                   dloss.reshape(softmax.shape.with(axis, 1)));
  } else if (fuses(softmax, label, ignore_index, axis)) {
    Tensor log_p = aclnn::Log(as_rows(widen(softmax)));
    dlogits.assign(aclnn::CrossEntropyLossGrad(widen(dloss).reshape({-1}), log_p, classes_of(label),
                                               {}, {}, {}, "none", ignore_index, 0, 0,
                                               empty_like(log_p)));
  } else {
    HardLabels labels(label, softmax.shape, axis, ignore_index);
    Tensor scale = labels.counted(widen(dloss));
    dlogits.assign(labels.place(-scale, softmax * scale));
  }
}

void cross_entropy(const Tensor& p, const Tensor& label, bool soft, int64_t ignore_index,
                   Output out) {
  out.assign(entropy(safe_log(widen(p)), label, soft, ignore_index, p.rank() - 1));
}

void cross_entropy_grad(const Tensor& p, const Tensor& label, const Tensor& dout, bool soft,
                        int64_t ignore_index, Output dp) {
  dp.assign(entropy_grad(p, label, dout, soft, ignore_index, p.rank() - 1));
}

// It keeps only the picked probabilities for its gradient.
void cross_entropy2(const Tensor& p, const Tensor& label, int64_t ignore_index, Output out, Output,
                    Output matched) {
  HardLabels labels(label, p.shape, p.rank() - 1, ignore_index);
  Tensor picked = labels.pick(p);
  out.assign(labels.counted(-safe_log(widen(picked))));
  matched.assign(labels.counted(picked));
}

void cross_entropy2_grad(const Tensor&, const Tensor& label, const Tensor& matched,
                         const Tensor& dout, int64_t ignore_index, Output dp) {
  HardLabels labels(label, dp.shape(), dp.shape().size() - 1, ignore_index);
  dp.assign(labels.place(labels.counted(-(dout.reshape(matched.shape) / matched))));
}

// The mean of nothing is 0 in Paddle, where aclnnNLLLoss gives NaN.
Tensor divisor(const Tensor& total_weight) {
  return masked_fill(total_weight, total_weight == 0, 1);
}

void nll_loss(const Tensor& x, const Tensor& label, const Tensor& weight, int64_t ignore_index,
              const std::string& reduction, Output out, Output total_weight) {
  HardLabels labels(label, x.shape, 1, ignore_index);
  Tensor picked = widen(labels.pick(x));
  Tensor weights = labels.counted(labels.look_up(weight, picked.dtype));
  Tensor losses = labels.counted(-(picked * weights));
  if (reduction == "none") {
    fill(total_weight.alloc(), 0);
    return out.assign(losses);
  }
  Tensor total = sum_to(weights, {}), sum = sum_to(losses, {});
  out.assign(reduction == "mean" ? sum / divisor(total) : sum);
  total_weight.assign(total);
}

void nll_loss_grad(const Tensor& x, const Tensor& label, const Tensor& weight,
                   const Tensor& total_weight, const Tensor& dout, int64_t ignore_index,
                   const std::string& reduction, Output dx) {
  HardLabels labels(label, x.shape, 1, ignore_index);
  Tensor scale = -widen(dout).reshape(reduction == "none" ? x.shape.with(1, 1) : Ints());
  if (reduction == "mean") scale = scale / divisor(total_weight).reshape({});
  dx.assign(labels.place(labels.counted(labels.look_up(weight, scale.dtype) * scale)));
}

// The logits are cosines. That of the label's angle t becomes cos(stretch t + shift) - drop.
void margin_cross_entropy(const Tensor& logits, const Tensor& label, bool, int64_t, int64_t,
                          int64_t ranks, double stretch, double shift, double drop, double scale,
                          Output softmax, Output loss) {
  require<Unsupported>(ranks == 1, "classes that are split over devices are not supported");
  Tensor x = widen(logits);
  HardLabels labels(label, x.shape, x.rank() - 1, -1);
  Tensor cosine = labels.pick(x);
  Tensor change = aclnn::Cos(aclnn::Acos(cosine) * stretch + shift) - drop - cosine;
  Tensor log_p = aclnn::LogSoftmax(labels.place(change, clone(x)) * scale, -1);
  loss.assign(-labels.pick(log_p));
  softmax.assign(aclnn::Exp(log_p));
}

void margin_cross_entropy_grad(const Tensor& logits, const Tensor& label, const Tensor& softmax,
                               const Tensor& dloss, bool, int64_t, int64_t, int64_t, double stretch,
                               double shift, double, double scale, Output dlogits) {
  HardLabels labels(label, logits.shape, logits.rank() - 1, -1);
  Tensor factor = widen(dloss) * scale;
  Tensor result = labels.place(-factor, softmax * factor);
  if (stretch != 1 || shift != 0) {
    Tensor angle = aclnn::Acos(widen(labels.pick(logits)));
    Tensor slope = aclnn::Sin(angle * stretch + shift) * stretch / aclnn::Sin(angle);
    result = labels.place(labels.pick(result) * (slope - 1), result);
  }
  dlogits.assign(result);
}

}  // namespace

NPU_KERNEL(cross_entropy_with_softmax, with_softmax, kAllFloats);
// The loss of bfloat16 logits is float32, and so is its gradient.
NPU_KERNEL(cross_entropy_with_softmax_grad, with_softmax_grad, kAllFloats - DType::BFloat16);
NPU_KERNEL(cross_entropy, cross_entropy, kAllFloats);
NPU_KERNEL(cross_entropy_grad, cross_entropy_grad, kAllFloats);
NPU_KERNEL(cross_entropy2, cross_entropy2, kAllFloats);
NPU_KERNEL(cross_entropy_grad2, cross_entropy2_grad, kAllFloats);
NPU_KERNEL(nll_loss, nll_loss, kAllFloats);
NPU_KERNEL(nll_loss_grad, nll_loss_grad, kAllFloats);
NPU_KERNEL(margin_cross_entropy, margin_cross_entropy, kAllFloats);
NPU_KERNEL(margin_cross_entropy_grad, margin_cross_entropy_grad, kAllFloats);

}  // namespace npu
