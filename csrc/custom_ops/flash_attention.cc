// Attention over [batch, length, heads, width], or over sequences of several lengths that are
// packed into [tokens, heads, width].
#include <cmath>

#include "custom_ops/custom_op.h"
#include "kernels/common/attention.h"

namespace npu {
namespace {

std::vector<Ints> shapes(const std::vector<Ints>& inputs) {
  const Ints &q = inputs[0], &v = inputs[2];
  require((q.size() == 3 || q.size() == 4) && v.size() == q.size(),
          "attention needs 4-d inputs, or 3-d ones with is_varlen, not ", q, " and ", v);
  Ints rows = q.size() == 3 ? q.slice(0, 2) : Ints{q[0], q[2], q[1]};
  Ints statistic = rows + Ints{kStatisticWidth};
  return {q.with(-1, v.back()), statistic, statistic, {1}, {1}, {1}, {1}};
}

// Sequences of one length that follow each other in the tokens.
struct Span {
  // The span of a [tokens, heads, width] tensor, as [sequences, length, heads, width].
  Tensor of(const Tensor& x) const {
    return x ? x.narrow(0, first, count * length).view(Ints{count, length} + x.shape.slice(1)) : x;
  }
  int64_t first, count, length;
};

// What one launch of the fused operator covers.
struct Batch {
  Span queries, keys;
  Attention attention;
};

// `ends` are the running totals of the lengths.
Span sequence(const Ints& ends, int64_t index) {
  int64_t first = index ? ends[index - 1] : 0;
  require(ends[index] >= first, "the sequences' ends must not decrease: ", ends);
  return {first, 1, ends[index] - first};
}

std::vector<Batch> packed_batches(const Tensor& q, const Tensor& k, const Ints& q_ends,
                                  const Ints& k_ends) {
  require(q.rank() == 3 && k.rank() == 3, "is_varlen needs [tokens, heads, width], not ", q.shape);
  require(!q_ends.empty() && q_ends.size() == k_ends.size() && q_ends.back() == q.size(0) &&
              k_ends.back() == k.size(0),
          "sequences that end at ", q_ends, " and ", k_ends, " do not cover ", q.size(0),
          " queries and ", k.size(0), " keys");
  std::vector<Batch> batches;
  for (int64_t i = 0; i < q_ends.size(); ++i) {
    Span queries = sequence(q_ends, i), keys = sequence(k_ends, i);
    if (i && batches.back().queries.length == queries.length &&
        batches.back().keys.length == keys.length) {
      ++batches.back().queries.count, ++batches.back().keys.count;
    } else {
      batches.push_back({queries, keys, {}});
    }
  }
  return batches;
}

Tensor tokens(const Tensor& x) {
  return x.rank() == 4 ? x.reshape(Ints{x.size(0) * x.size(1)} + x.shape.slice(2)) : x;
}

struct Problem {
  std::vector<Batch> batches(RandomState random) const {
    require(packed || (q.rank() == 4 && k.rank() == 4 && k.size(0) == q.size(0)),
            "attention cannot combine q ", q.shape, " and k ", k.shape);
    require(
        k.shape.slice(0, -1) == v.shape.slice(0, -1) && k.dtype == q.dtype && v.dtype == q.dtype,
        "k ", k.dtype, k.shape, " and v ", v.dtype, v.shape, " do not fit q ", q.dtype, q.shape);
    std::vector<Batch> all =
        packed ? packed_batches(q, k, q_ends, k_ends)
               : std::vector<Batch>{{{0, q.size(0), q.size(1)}, {0, k.size(0), k.size(1)}, {}}};
    for (auto& [queries, keys, attention] : all) {
      attention = {packed ? queries.of(q) : q, packed ? keys.of(k) : k, packed ? keys.of(v) : v,
                   1 / std::sqrt(double(q.size(-1)))};
      attention.causal = causal;
      attention.hidden = hidden(queries.length, keys.length);
      attention.dropout = dropout;
      attention.random = random;
      random.offset += draws(attention);
    }
    return all;
  }

  // True hides a key. Packed sequences each take the mask's top left corner.
  Tensor hidden(int64_t queries, int64_t keys) const {
    if (!mask || causal) return {};
    require(mask.dtype == DType::Bool, "the mask must be bool, not ", mask.dtype);
    return packed ? mask.narrow(-2, 0, queries).narrow(-1, 0, keys) : mask;
  }

  // CANN wants offsets that are multiples of 4.
  static int64_t draws(const Attention& a) { return (a.scores_shape().product() + 3) / 4 * 4; }

  Tensor q, k, v, mask;
  Ints q_ends, k_ends;
  double dropout;
  bool causal, packed;
};

// A batch's part of the [2, all rows] statistics.
Tensor statistics_of(const Batch& batch, const Tensor& statistics) {
  Ints shape = batch.attention.scores_shape().with(-1, kStatisticWidth);
  int64_t first = batch.queries.first * shape[1] * kStatisticWidth;
  return statistics.narrow(1, first, shape.product()).view(Ints{2} + shape);
}

// These outputs stay on the host, where they cost no launch and no synchronisation.
void store_on_host(const Output& out, int64_t value) {
  *static_cast<int64_t*>(out.alloc_on_host().address()) = value;
}

// The weights are never returned, and the mask alone says what is hidden, so `return_softmax` and
// `is_triangle_upper_mask` go unread.
void forward(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& fixed_seed_offset,
             const Tensor& mask, const Ints& q_ends, const Ints& k_ends, double dropout,
             bool causal, bool, bool is_test, bool, bool packed, Output out, Output maxima,
             Output sums, Output softmax, Output seed, Output offset, Output numel) {
  const Problem problem{q, k, v, mask, q_ends, k_ends, is_test ? 0 : dropout, causal, packed};
  std::vector<Batch> batches = problem.batches({});
  int64_t scores = 0, draws = 0;
  for (const Batch& batch : batches) {
    scores += batch.attention.scores_shape().product();
    draws += Problem::draws(batch.attention);
  }
  RandomState random = {};
  if (problem.dropout != 0) {
    random = fixed_seed_offset ? random_state(fixed_seed_offset) : next_random_state(draws);
    batches = problem.batches(random);
  }

  Tensor result = tokens(out.alloc());
  Tensor statistics = empty({2, maxima.shape().product()}, DType::Float32);
  for (const Batch& batch : batches) {
    Tensor saved = batch.attention.forward(batch.queries.of(result));
    Tensor part = statistics_of(batch, statistics);
    saved.numel() ? copy(part, saved) : fill(part, 0);
  }
  maxima.share(statistics.select(0, 0).view(maxima.shape()));
  sums.share(statistics.select(0, 1).view(sums.shape()));
  std::fill_n(static_cast<char*>(softmax.alloc_on_host().address()), size_of(q.dtype), 0);
  store_on_host(seed, random.seed), store_on_host(offset, random.offset),
      store_on_host(numel, scores);
}

void backward(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& dout,
              const Tensor& mask, const Tensor& maxima, const Tensor& sums, const Tensor& out,
              const Tensor& seed, const Tensor& offset, const Ints& q_ends, const Ints& k_ends,
              double dropout, bool causal, bool is_test, bool packed, Output dq, Output dk,
              Output dv) {
  const Problem problem{q, k, v, mask, q_ends, k_ends, is_test ? 0 : dropout, causal, packed};
  RandomState random = {};
  if (problem.dropout != 0) random = {item(seed).integer(), item(offset).integer()};
  Tensor statistics = empty({2, maxima.numel()}, DType::Float32);
  copy(statistics.select(0, 0).view(maxima.shape), maxima);
  copy(statistics.select(0, 1).view(sums.shape), sums);
  Tensor result = tokens(out), gradient = tokens(cast(dout, q.dtype));
  for (const Batch& batch : problem.batches(random)) {
    const auto& [queries, keys, attention] = batch;
    attention.backward(queries.of(result), statistics_of(batch, statistics), queries.of(gradient),
                       queries.of(tokens(dq.alloc())), keys.of(tokens(dk.alloc())),
                       keys.of(tokens(dv.alloc())));
  }
}

}  // namespace

const CustomOp kFlashAttention = {
    "flash_attention_npu",
    {"query", "key", "value", "fixed_seed_offset@OPTIONAL", "attn_mask@OPTIONAL"},
    {"actual_seq_q_len: std::vector<int64_t>", "actual_seq_kv_len: std::vector<int64_t>",
     "dropout: float", "causal: bool", "return_softmax: bool", "is_test: bool",
     "is_triangle_upper_mask: bool", "is_varlen: bool"},
    {"attention_score", "softmax_max", "softmax_sum", "softmax_out", "seed", "offset", "numel"},
    run_as_kernel<forward>,
    shapes,
    {DType::Undefined, DType::Float32, DType::Float32, DType::Undefined, DType::Int64, DType::Int64,
     DType::Int64}};

const CustomOp kFlashAttentionGrad = {
    "flash_attention_npu_grad",
    {"query", "key", "value", "attention_score@GRAD", "attn_mask@OPTIONAL", "softmax_max",
     "softmax_sum", "attention_score", "seed", "offset"},
    {"actual_seq_q_len: std::vector<int64_t>", "actual_seq_kv_len: std::vector<int64_t>",
     "dropout: float", "causal: bool", "is_test: bool", "is_varlen: bool"},
    {"query@GRAD", "key@GRAD", "value@GRAD"},
    run_as_kernel<backward>};

}  // namespace npu
