// Kernels over sequences of different lengths, whose rows a static program packs into one tensor.
#include "kernels/common/sequences.h"

#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/join.h"

namespace npu {
namespace {

// Pairs each step with the one `ahead` of it. The input is packed, or [batch, step, feature].
class Lookahead {
 public:
  Lookahead(const Tensor& x, const Tensor& filter) {
    Lod lod = lod_of_input(0);
    require(x.rank() == (lod.empty() ? 3 : 2) && filter.rank() == 2 && filter.size(1) == x.size(-1),
            "a filter of shape ", filter.shape, " does not fit an input of shape ", x.shape);
    steps_ = x.size(-2);
    reach = std::min(filter.size(0), steps_);
    if (!lod.empty()) remaining_ = Sequences(lod, steps_).remaining().unsqueeze(1);
  }

  Tensor now(const Tensor& x, int64_t ahead) const { return x.slice(-2, 0, steps_ - ahead); }
  Tensor later(const Tensor& x, int64_t ahead) const { return x.slice(-2, ahead, steps_); }
  // Zeroes the pairs that straddle two sequences.
  Tensor within(const Tensor& pairs, int64_t ahead) const {
    return remaining_ && ahead ? masked_fill(pairs, now(remaining_, ahead) <= ahead, 0) : pairs;
  }

  int64_t reach;

 private:
  int64_t steps_;
  Tensor remaining_;
};

void accumulate(const Tensor& sum, const Tensor& term) { aclnn::Add(sum, term, 1, sum); }

void row_conv(const Tensor& x, const Tensor& filter, Output out) {
  Lookahead look(x, filter);
  Tensor values = widen(x), weights = widen(filter), sum = zeros(x.shape, values.dtype);
  for (int64_t i = 0; i < look.reach; ++i) {
    accumulate(look.now(sum, i), look.within(look.later(values, i) * weights.select(0, i), i));
  }
  out.assign(sum);
}

void row_conv_grad(const Tensor& x, const Tensor& filter, const Tensor& dout, Output dx,
                   Output dfilter) {
  Lookahead look(x, filter);
  Tensor grad = widen(dout);
  if (dfilter) {
    Tensor values = widen(x), sum = zeros(filter.shape, grad.dtype);
    for (int64_t i = 0; i < look.reach; ++i) {
      Tensor products = look.within(look.now(grad, i) * look.later(values, i), i);
      copy(sum.select(0, i), sum_to(products, {x.size(-1)}));
    }
    dfilter.assign(sum);
  }
  if (dx) {
    Tensor weights = widen(filter), sum = zeros(x.shape, grad.dtype);
    for (int64_t i = 0; i < look.reach; ++i) {
      accumulate(look.later(sum, i), look.within(look.now(grad, i) * weights.select(0, i), i));
    }
    dx.assign(sum);
  }
}

// One row for each sequence.
Tensor pooled(const Tensor& x, const Sequences& sequences, const std::string& kind) {
  Tensor rows = widen(x);
  Tensor sums =
      add_at(zeros({sequences.count(), x.size(1)}, rows.dtype), 0, {sequences.owners()}, rows);
  if (kind == "SUM") return sums;
  require(kind == "AVERAGE" || kind == "SQRT", "there is no pooling named ", kind);
  Tensor lengths = cast(sequences.lengths(), rows.dtype).unsqueeze(1);
  lengths = masked_fill(lengths, lengths == 0, 1);
  return sums / (kind == "SQRT" ? aclnn::Sqrt(lengths) : lengths);
}

// [sequence, input, feature], and sets up an output for them.
Tensor pool_each(const Tensors& inputs, const std::string& kind, const Output& out) {
  std::vector<Lod> lods = lods_of_inputs(0);
  Tensors pieces;
  for (size_t i = 0; i < inputs.size(); ++i) {
    pieces.push_back(pooled(inputs[i], Sequences(lods[i], inputs[i].size(0)), kind).unsqueeze(1));
    require(pieces[i].shape == pieces[0].shape, "the inputs differ in width or in batch size");
  }
  Tensor all = join(pieces, 1);
  out.resize({all.size(0), all.size(1) * all.size(2)});
  set_lod(out, even_lod(all.size(0), 1));
  return all;
}

void fusion_seqpool_concat(const Tensors& inputs, const std::string& kind, int64_t, Output out) {
  out.assign(pool_each(inputs, kind, out));
}

// The pass fuses only a cvm that keeps the counts.
void fusion_seqpool_cvm_concat(const Tensors& inputs, const Tensor&, const std::string& kind, bool,
                               int64_t, Output out) {
  out.assign(take_logs_of_counts(pool_each(inputs, kind, out)));
}

}  // namespace

NPU_KERNEL(row_conv, row_conv, kAllFloats);
NPU_KERNEL(row_conv_grad, row_conv_grad, kAllFloats);
NPU_KERNEL(fusion_seqpool_concat, fusion_seqpool_concat, kAllFloats);
NPU_KERNEL(fusion_seqpool_cvm_concat, fusion_seqpool_cvm_concat, kAllFloats);

}  // namespace npu
