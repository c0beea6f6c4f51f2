#include "kernels/common/attention.h"

#include <cfloat>
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

constexpr int64_t kUnlimited = INT32_MAX;

void check_shapes(const Attention& a) {
  const auto &q = a.q, &k = a.k, &v = a.v;
  require(q.rank() == 4 && k.rank() == 4 && v.rank() == 4 && q.size(0) == k.size(0) &&
              q.size(3) == k.size(3) && k.shape.slice(0, 3) == v.shape.slice(0, 3) &&
              k.size(2) > 0 && q.size(2) % k.size(2) == 0,
          "attention cannot combine q ", q.shape, ", k ", k.shape, " and v ", v.shape);
  require(a.dropout >= 0 && a.dropout <= 1, "dropout must be in 0..1, not ", a.dropout);
}

bool is_zero(const Attention& a) { return a.k.numel() == 0 || a.q.numel() == 0 || a.dropout == 1; }

// The operator's own additive term must be spelled out for every head, and is scaled along with
// the scores, which overflows the usual masks. The limits are those of CANN 8.1.
bool can_fuse(const Attention& a) {
  return !a.mask && a.q.size(2) <= 256 && a.q.size(3) <= 512 && a.q.size(3) == a.v.size(3) &&
         std::max({a.q.size(0), a.q.size(1), a.k.size(1)}) <= 1'000'000 &&
         !(a.causal && a.q.size(1) > a.k.size(1));
}

// True where a key comes after its query.
Tensor future(int64_t queries, int64_t keys) {
  return aclnn::Triu(full({queries, keys}, true, DType::Bool), keys - queries + 1);
}

struct Sparsity {
  explicit Sparsity(const Attention& a) {
    constexpr int64_t kCompressedSide = 2048, kRightDownCausal = 3;
    int64_t queries = a.q.size(1), keys = a.k.size(1);
    if (a.hidden) {
      // The operator broadcasts over the heads, or over both the heads and the batch.
      Ints shape = a.scores_shape();
      bool per_head = a.hidden.rank() > 2 && a.hidden.size(-3) > 1;
      bool per_batch = per_head || (a.hidden.rank() > 3 && a.hidden.size(0) > 1);
      mask = a.hidden.expand({per_batch ? shape[0] : 1, per_head ? shape[1] : 1, queries, keys});
    }
    if (!a.causal || queries == 1) return;
    if (queries * keys > kCompressedSide * kCompressedSide) {
      mask = future(kCompressedSide, kCompressedSide);
      mode = kRightDownCausal;
    } else {
      mask = future(queries, keys);
      next_tokens = keys - queries;
    }
  }

  Tensor mask;
  int64_t mode = 0;
  int64_t next_tokens = kUnlimited;
};

// One bit for each score, in whole blocks of 128.
Tensor keep_bits(const Attention& a) {
  if (a.dropout == 0) return {};
  int64_t count = a.scores_shape().product();
  return aclnn::DropoutGenMask({count}, a.dropout, a.random.seed, a.random.offset,
                               empty({(count + 127) / 128 * 16}, DType::UInt8));
}

Tensor dropped(const Tensor& x, const Tensor& bits, double dropout) {
  return bits ? aclnn::DropoutDoMask(x, bits, dropout, empty_like(x)) : x;
}

// [batch, k's heads, the rows of every head that shares one, width], in float32.
Tensor by_heads(const Attention& a, const Tensor& x) {
  int64_t rows = x.size(2) / a.k.size(2) * x.size(1);
  return widen(x.transpose(1, 2)).reshape({x.size(0), a.k.size(2), rows, x.size(3)});
}

void store_by_heads(const Tensor& to, const Tensor& from) {
  Tensor target = to.transpose(1, 2);
  copy(target, from.view(target.shape));
}

// Shaped as by_heads(q) times by_heads(k) is.
Tensor probabilities(const Attention& a) {
  Tensor grouped = matmul(by_heads(a, a.q) * a.scale, transposed(by_heads(a, a.k)));
  Tensor scores = grouped.view(a.scores_shape());
  if (a.mask.dtype == DType::Bool) {
    aclnn::InplaceMaskedFillScalar(scores, ~a.mask, -INFINITY);
  } else if (a.mask) {
    aclnn::Add(scores, widen(a.mask), 1, scores);
  }
  if (a.hidden) aclnn::InplaceMaskedFillScalar(scores, a.hidden, -FLT_MAX);
  Tensor hidden = a.causal ? future(a.q.size(1), a.k.size(1)) : Tensor();
  if (hidden) aclnn::InplaceMaskedFillScalar(scores, hidden, -INFINITY);
  Tensor result = aclnn::Softmax(scores, 3, empty_like(scores));
  if (hidden && a.q.size(1) > a.k.size(1)) aclnn::InplaceMaskedFillScalar(result, hidden, 0.0);
  return result.view(grouped.shape);
}

}  // namespace

RandomState random_state(const Tensor& seed_offset) {
  Ints pair = download_ints(seed_offset);
  require(pair.size() == 2, "expected a seed and an offset, not ", pair);
  return {pair[0], pair[1]};
}

Tensor Attention::weights() const {
  if (is_zero(*this)) return zeros(scores_shape(), DType::Float32);
  return dropped(probabilities(*this), keep_bits(*this), dropout).view(scores_shape());
}

Tensor Attention::forward(const Tensor& out) const {
  check_shapes(*this);
  if (is_zero(*this)) {
    fill(out, 0);
  } else if (can_fuse(*this)) {
    Sparsity sparsity(*this);
    Tensor statistics = empty(Ints{2} + scores_shape().with(-1, kStatisticWidth), DType::Float32);
    aclnn::FlashAttentionScore(q, k, v, {}, keep_bits(*this), {}, sparsity.mask, {}, scale,
                               1 - dropout, kUnlimited, sparsity.next_tokens, q.size(2), "BSND", 0,
                               sparsity.mode, statistics.select(0, 0), statistics.select(0, 1),
                               empty({0}, q.dtype), out);
    return statistics;
  } else {
    Tensor kept = dropped(probabilities(*this), keep_bits(*this), dropout);
    store_by_heads(out, matmul(kept, by_heads(*this, v)));
  }
  return empty({0}, DType::Float32);
}

void Attention::backward(const Tensor& out, const Tensor& statistics, const Tensor& dout,
                         const Tensor& dq, const Tensor& dk, const Tensor& dv) const {
  if (is_zero(*this)) {
    for (const Tensor& grad : {dq, dk, dv}) {
      if (grad) fill(grad, 0);
    }
    return;
  }
  Tensor bits = keep_bits(*this);
  if (can_fuse(*this)) {
    Sparsity sparsity(*this);
    auto target = [](const Tensor& grad, const Tensor& x) { return grad ? grad : empty_like(x); };
    aclnn::FlashAttentionScoreGrad(q, k, v, dout, {}, bits, {}, sparsity.mask,
                                   statistics.select(0, 0), statistics.select(0, 1), {}, out, {},
                                   scale, 1 - dropout, kUnlimited, sparsity.next_tokens, q.size(2),
                                   "BSND", 0, sparsity.mode, target(dq, q), target(dk, k),
                                   target(dv, v), empty({0}, q.dtype));
    return;
  }
  Tensor p = probabilities(*this), rows = by_heads(*this, dout);
  if (dv) store_by_heads(dv, matmul(transposed(dropped(p, bits, dropout)), rows));
  Tensor dp = dropped(matmul(rows * scale, transposed(by_heads(*this, v))), bits, dropout);
  Tensor dscores = aclnn::SoftmaxBackward(dp, p, 3, empty_like(p));
  if (dq) store_by_heads(dq, matmul(dscores, by_heads(*this, k)));
  if (dk) store_by_heads(dk, matmul(transposed(dscores), by_heads(*this, q)));
}

}  // namespace npu
