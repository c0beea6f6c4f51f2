// Losses that need a reduction or a shape. The others are in formulas/loss.py.
#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// log(1 + exp(x)), without overflow.
Tensor softplus(const Tensor& x) {
  return aclnn::ClampMin(x, 0) + aclnn::Log1p(aclnn::Exp(-aclnn::Abs(x)));
}

Tensor sigmoid(const Tensor& x) {
  return x.dtype == DType::Float64 ? aclnn::Reciprocal(aclnn::Exp(-x) + 1) : aclnn::Sigmoid(x);
}

// 0 where the label is ignored. With `normalize`, the rest is divided by the number of others.
Tensor without_ignored(Tensor values, const Tensor& label, bool normalize, int64_t ignore_index) {
  values = masked_fill(values, label == ignore_index, 0);
  if (!normalize) return values;
  values = widen(values);
  return values / aclnn::ClampMin(sum_to(cast(label != ignore_index, values.dtype), {}), 1);
}

// Python has already turned pos_weight into a factor of the log(sigmoid(x)) term, which is not
// what aclnn takes.
bool fuses(const Tensor& logits, const Tensor& label, const Tensor& pos_weight) {
  return !pos_weight && kFloats.has(logits.dtype) && label.dtype == logits.dtype &&
         logits.rank() > 0;
}

constexpr int64_t kUnreduced = 0;

Tensor entropies(const Tensor& logits, const Tensor& label, const Tensor& pos_weight) {
  if (fuses(logits, label, pos_weight)) {
    return aclnn::BinaryCrossEntropyWithLogits(logits, label, {}, {}, kUnreduced,
                                               empty_like(logits));
  }
  Tensor x = widen(logits);
  return pos_weight ? (1 - widen(label)) * x + pos_weight * softplus(-x) : softplus(x) - label * x;
}

Tensor entropies_grad(const Tensor& logits, const Tensor& label, const Tensor& pos_weight,
                      const Tensor& dout) {
  if (fuses(logits, label, pos_weight)) {
    return aclnn::BinaryCrossEntropyWithLogitsBackward(dout, logits, label, {}, {}, kUnreduced,
                                                       empty_like(logits));
  }
  Tensor x = widen(logits);
  return dout * (pos_weight ? 1 - widen(label) - pos_weight * sigmoid(-x) : sigmoid(x) - label);
}

void sigmoid_entropy(const Tensor& logits, const Tensor& label, const Tensor& pos_weight,
                     bool normalize, int64_t ignore_index, Output out) {
  out.assign(without_ignored(entropies(logits, label, pos_weight), label, normalize, ignore_index));
}

void sigmoid_entropy_grad(const Tensor& logits, const Tensor& label, const Tensor& pos_weight,
                          const Tensor& dout, bool normalize, int64_t ignore_index, Output dx) {
  dx.assign(without_ignored(entropies_grad(logits, label, pos_weight, dout), label, normalize,
                            ignore_index));
}

int64_t kldiv_divisor(const Tensor& x, const std::string& reduction) {
  return reduction == "mean" ? x.numel() : reduction == "batchmean" ? x.size(0) : 1;
}

void kldiv_loss(const Tensor& x, const Tensor& label, const std::string& reduction, bool log_target,
                Output out) {
  if (x.numel() == 0) return void(fill(out.alloc(), NAN));
  Tensor y = widen(label);
  Tensor terms =
      log_target ? aclnn::Exp(y) * (y - x) : masked_fill(y * (aclnn::Log(y) - x), y <= 0, 0);
  out.assign(reduction == "none" ? terms : sum_to(terms, {}) / kldiv_divisor(x, reduction));
}

void kldiv_loss_grad(const Tensor& x, const Tensor& label, const Tensor& dout,
                     const std::string& reduction, bool log_target, Output dx) {
  Tensor target = log_target ? aclnn::Exp(widen(label)) : aclnn::ClampMin(label, 0);
  dx.assign(target * (widen(dout) / -kldiv_divisor(x, reduction)));
}

enum IdentityReduction { kSum, kMean, kNone };

void identity_loss(const Tensor& x, int64_t reduction, Output out) {
  require(reduction >= kSum && reduction <= kNone, "reduction must be 0, 1 or 2, not ", reduction);
  if (reduction == kNone) return out.assign(x);
  Tensor total = sum_to(widen(x), {});
  out.assign(reduction == kMean ? total / x.numel() : total);
}

void identity_loss_grad(const Tensor& x, const Tensor& dout, int64_t reduction, Output dx) {
  dx.assign(reduction == kMean ? widen(dout) / x.numel() : dout);
}

void label_smooth(const Tensor& label, const Tensor& prior, double epsilon, Output out) {
  Tensor kept = label * (1 - epsilon);
  if (prior) {
    aclnn::Add(kept, prior.reshape({label.size(-1)}), epsilon, out);
  } else {
    aclnn::Adds(kept, epsilon / label.size(-1), 1, out);
  }
}

// The inner nodes of a binary tree that lead to each sample's class, and the turn at each.
struct TreePaths {
  TreePaths(const Tensor& label, const Tensor& table, const Tensor& code, int64_t classes,
            DType dtype) {
    if (table) {
      nodes = cast(table, DType::Int64);
      turns = cast(code != 0, dtype);
    } else {
      // A complete tree in heap order: the bits of label + classes spell the path.
      Ints powers;
      for (int64_t power = 1; power < classes; power *= 2) powers.push_back(power);
      Tensor leaves = cast(label, DType::Int64).reshape({label.numel(), 1}) + classes;
      Tensor children = aclnn::FloorDivide(leaves, upload(powers));
      Tensor parents = aclnn::FloorDivides(children, 2);
      turns = cast(aclnn::Sub(children, parents, 2), dtype);
      nodes = parents - 1;
    }
    beyond = nodes < 0;
    nodes = masked_fill(nodes, beyond, 0).reshape({nodes.numel()});
  }

  // The nodes' rows of `table`, as [samples, depth, width].
  Tensor rows(const Tensor& table) const {
    Tensor found = empty(table.shape.with(0, nodes.numel()), table.dtype);
    int64_t width = table.shape.slice(1).product();
    return aclnn::IndexSelect(table, 0, nodes, found).view(beyond.shape + Ints{width});
  }
  // The gradient of `rows`.
  void add_rows(const Tensor& values, Output out) const {
    if (!out) return;
    Tensor total = zeros({out.shape()[0], values.size(-1)}, values.dtype);
    Tensor flat = values.reshape({nodes.numel(), values.size(-1)});
    out.assign(aclnn::IndexAdd(total, 0, nodes, flat, 1, total));
  }

  Tensor nodes, turns;
  Tensor beyond;  // Paths are padded to one depth.
};

// As in Paddle's definition of the op, each step of padding adds log(2).
void hsigmoid_loss(const Tensor& x, const Tensor& label, const Tensor& weight, const Tensor& bias,
                   const Tensor& table, const Tensor& code, int64_t classes, bool, Output out,
                   Output softplus_out, Output) {
  Tensor input = widen(x).unsqueeze(1);
  TreePaths paths(label, table, code, classes, input.dtype);
  Tensor logits = sum_over(paths.rows(weight) * input, {2}, true);
  if (bias) logits = logits + paths.rows(bias.reshape({-1, 1}));
  logits = masked_fill(aclnn::Clamp(logits.view(paths.beyond.shape), -40, 40), paths.beyond, 0);
  Tensor smooth = softplus(logits);
  out.assign(sum_over(smooth - paths.turns * logits, {1}));
  softplus_out.resize(smooth.shape).retype(x.dtype).assign(smooth);
}

void hsigmoid_loss_grad(const Tensor& x, const Tensor& weight, const Tensor& label,
                        const Tensor& table, const Tensor& code, const Tensor&,
                        const Tensor& smooth, const Tensor& dout, int64_t classes, bool, Output dx,
                        Output dweight, Output dbias) {
  Tensor chance = 1 - aclnn::Exp(-widen(smooth));
  TreePaths paths(label, table, code, classes, chance.dtype);
  Tensor dlogits = masked_fill((chance - paths.turns) * dout, paths.beyond, 0).unsqueeze(2);
  if (dx) dx.assign(sum_over(dlogits * paths.rows(weight), {1}));
  paths.add_rows(dlogits * x.unsqueeze(1), dweight);
  paths.add_rows(dlogits, dbias);
}

}  // namespace

NPU_KERNEL(sigmoid_cross_entropy_with_logits, sigmoid_entropy, kAllFloats);
NPU_KERNEL(sigmoid_cross_entropy_with_logits_grad, sigmoid_entropy_grad, kAllFloats);
NPU_KERNEL(kldiv_loss, kldiv_loss, kAllFloats);
NPU_KERNEL(kldiv_loss_grad, kldiv_loss_grad, kAllFloats);
NPU_KERNEL(identity_loss, identity_loss, kAllFloats);
NPU_KERNEL(identity_loss_grad, identity_loss_grad, kAllFloats);
NPU_KERNEL(label_smooth, label_smooth, kAllFloats);
NPU_KERNEL(hsigmoid_loss, hsigmoid_loss, kAllFloats);
NPU_KERNEL(hsigmoid_loss_grad, hsigmoid_loss_grad, kAllFloats);

}  // namespace npu
