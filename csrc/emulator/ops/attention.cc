// Fused attention, a block of queries at a time, so that memory is linear in the lengths.
#include <cfloat>

#include "emulator/engine/gemm.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

constexpr int64_t kBlockRows = 96, kStatisticWidth = 8;
constexpr int64_t kDefaultMask = 0, kRightDownCausal = 3, kCompressedSide = 2048;

// The arguments that both directions share. Tensors are [batch, length, heads, width].
struct Problem {
  Tensor q, k, v, keep_bits, mask;
  float scale, keep_probability;
  int64_t previous_tokens, next_tokens, sparse_mode;

  Ints result_shape() const { return q.shape.with(3, v.size(3)); }
  Ints statistics_shape() const { return {q.size(0), q.size(2), q.size(1), kStatisticWidth}; }

  void check(int64_t heads, const std::string& layout, const Tensor& shift) const {
    require(layout == "BSND" && !shift, "only the BSND layout without a shift is emulated");
    require(q.rank() == 4 && k.rank() == 4 && v.rank() == 4, "BSND needs 4-d tensors");
    check_same_dtype(q, k, v);
    check_shape(k, {q.size(0), v.size(1), v.size(2), q.size(3)});
    require(v.size(0) == q.size(0) && v.size(3) <= k.size(3), "the value does not fit the key");
    require(q.numel() > 0 && k.numel() > 0 && v.numel() > 0, "an input is empty");
    require(heads == q.size(2) && heads <= 256 && heads % k.size(2) == 0, "invalid head count");
    require(q.size(3) <= 768, "the head size exceeds 768");
    require(keep_probability > 0 && keep_probability <= 1, "keepProb is outside (0, 1]");
    int64_t scores = statistics_shape().with(3, k.size(1)).product();
    require(!keep_bits || keep_bits.numel() * 8 >= scores, "the dropout mask is too short");
    if (!mask) return;
    if (sparse_mode == kRightDownCausal)
      return check_shape(mask, {kCompressedSide, kCompressedSide});
    require(sparse_mode == kDefaultMask, "only sparse modes 0 and 3 are emulated");
    require(previous_tokens >= q.size(1), "a left edge of the band is not emulated");
    Ints plane = {q.size(1), k.size(1)}, outer = mask.shape.slice(0, -2);
    require(mask.shape.slice(-2) == plane &&
                (outer.empty() || outer == Ints{1, 1} || outer == Ints{q.size(0), 1} ||
                 outer == Ints{q.size(0), heads}),
            "the mask must be [S, S], [1, 1, S, S], [B, 1, S, S] or [B, N, S, S]");
  }

  // For use inside Work.
  Problem staged() const {
    Problem p = *this;
    for (Tensor* x : {&p.q, &p.k, &p.v}) *x = dense(*x, DType::Float32);
    for (Tensor* x : {&p.keep_bits, &p.mask}) *x = *x ? dense(*x, x->dtype) : *x;
    if (mask && sparse_mode == kDefaultMask)
      p.mask = p.mask.expand(statistics_shape().with(3, k.size(1)));
    return p;
  }
};

// Some consecutive queries of one head, against the keys that the last of them can see.
struct Block {
  const Problem& p;
  int64_t batch, head, first, rows, keys;

  // The block's rows of a tensor that is laid out as q is, or all rows of one laid out as k is.
  float* query_data(const Tensor& x) const {
    return x.data<float>() + batch * x.strides[0] + first * x.strides[1] + head * x.strides[2];
  }
  float* key_data(const Tensor& x) const {
    return x.data<float>() + batch * x.strides[0] + head * x.size(2) / p.q.size(2) * x.strides[2];
  }
  Matrix<float> queries(const Tensor& x) const { return {query_data(x), x.strides[1]}; }
  Matrix<float> all_keys(const Tensor& x) const { return {key_data(x), x.strides[1]}; }
  int64_t row_index(int64_t row) const {
    return (batch * p.q.size(2) + head) * p.q.size(1) + first + row;
  }

  void write_scores(float* scores) const {
    gemm(rows, keys, p.q.size(3), queries(p.q), all_keys(p.k).transposed(), scores, keys);
    for (int64_t row = 0; row < rows; ++row) {
      float* x = scores + row * keys;
      const uint8_t* hidden = nullptr;
      int64_t seen = keys;
      if (p.mask && p.sparse_mode == kDefaultMask) {
        hidden = p.mask.data<uint8_t>() + batch * p.mask.strides[0] + head * p.mask.strides[1] +
                 (first + row) * p.k.size(1);
      } else if (p.mask) {
        seen = first + row + 1 + p.k.size(1) - p.q.size(1);
      }
      vectorized([=, count = keys, scale = p.scale] {
        for (int64_t j = 0; j < count; ++j) x[j] *= scale;
        for (int64_t j = 0; hidden && j < count; ++j) x[j] = hidden[j] ? -FLT_MAX : x[j];
        for (int64_t j = std::max<int64_t>(seen, 0); j < count; ++j) x[j] = -FLT_MAX;
      });
    }
  }

  void drop(float* values) const {
    if (!p.keep_bits) return;
    const uint8_t* bits = p.keep_bits.data<uint8_t>();
    float gain = 1 / p.keep_probability;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t j = 0, bit = row_index(row) * p.k.size(1); j < keys; ++j, ++bit) {
        values[row * keys + j] *= float(bits[bit >> 3] >> (bit & 7) & 1) * gain;
      }
    }
  }
};

// Calls visit(block, two buffers of its size). Blocks that share keys run on one thread.
template <class Visit>
void for_each_block(const Problem& p, Visit visit) {
  int64_t length = p.q.size(1), keys = p.k.size(1), groups = p.k.size(2);
  int64_t share = p.q.size(2) / groups, size = std::min(length, kBlockRows) * keys;
  int64_t reach = !p.mask ? keys : p.sparse_mode == kDefaultMask ? p.next_tokens : keys - length;
  parallel_for(p.q.size(0) * groups, share * length * keys, [&](int64_t begin, int64_t end) {
    std::vector<float> buffers(2 * size);
    for (int64_t index = begin * share; index < end * share; ++index) {
      for (int64_t first = 0; first < length; first += kBlockRows) {
        int64_t rows = std::min(kBlockRows, length - first);
        int64_t seen = std::clamp<int64_t>(first + rows + std::min(reach, keys), 1, keys);
        visit(Block{p, index / p.q.size(2), index % p.q.size(2), first, rows, seen}, &buffers[0],
              &buffers[size]);
      }
    }
  });
}

// libmvec's exp leaves its fast path where the result underflows.
inline float exp_or_zero(float x) {
  float power = std::exp(x < -87 ? -87 : x);
  return x < -87 ? 0 : power;
}

// Replaces scores by their softmax, and returns their maximum and the sum of the exponentials.
std::pair<float, float> softmax_row(float* x, int64_t count) {
  return vectorized([=] {
    float top = -FLT_MAX, sum = 0;
#pragma omp simd reduction(max : top)
    for (int64_t j = 0; j < count; ++j) top = x[j] > top ? x[j] : top;
    for (int64_t j = 0; j < count; ++j) x[j] = exp_or_zero(x[j] - top);
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < count; ++j) sum += x[j];
    for (int64_t j = 0; j < count; ++j) x[j] *= 1 / sum;
    return std::pair(top, sum);
  });
}

}  // namespace

Work FlashAttentionScore(const Tensor& query, const Tensor& key, const Tensor& value,
                         const Tensor& shift, const Tensor& drop_mask, const Tensor&,
                         const Tensor& mask, const Ints&, double scale, double keep_probability,
                         int64_t previous_tokens, int64_t next_tokens, int64_t heads,
                         const char* layout, int64_t, int64_t sparse_mode,
                         const Tensor& softmax_max, const Tensor& softmax_sum, const Tensor&,
                         const Tensor& out) {
  Problem problem = {query,
                     key,
                     value,
                     drop_mask,
                     mask,
                     float(scale),
                     float(keep_probability),
                     previous_tokens,
                     next_tokens,
                     sparse_mode};
  problem.check(heads, layout, shift);
  check_same_dtype(query, out);
  check_shape(out, problem.result_shape());
  check_shape(softmax_max, problem.statistics_shape());
  check_same_shape(softmax_max, softmax_sum);
  return [=] {
    Problem p = problem.staged();
    Written<float> result(out), maxima(softmax_max), sums(softmax_sum);
    const Tensor& y = result.tensor();
    for_each_block(p, [&](const Block& b, float* weights, float*) {
      b.write_scores(weights);
      for (int64_t row = 0; row < b.rows; ++row) {
        auto [top, sum] = softmax_row(weights + row * b.keys, b.keys);
        std::fill_n(maxima.data() + b.row_index(row) * kStatisticWidth, kStatisticWidth, top);
        std::fill_n(sums.data() + b.row_index(row) * kStatisticWidth, kStatisticWidth, sum);
      }
      b.drop(weights);
      gemm<float>(b.rows, y.size(3), b.keys, {weights, b.keys}, b.all_keys(p.v), b.query_data(y),
                  y.strides[1]);
    });
  };
}

Work FlashAttentionScoreGrad(const Tensor& query, const Tensor& key, const Tensor& value,
                             const Tensor& dy, const Tensor& shift, const Tensor& drop_mask,
                             const Tensor&, const Tensor& mask, const Tensor& softmax_max,
                             const Tensor& softmax_sum, const Tensor&, const Tensor& attention,
                             const Ints&, double scale, double keep_probability,
                             int64_t previous_tokens, int64_t next_tokens, int64_t heads,
                             const char* layout, int64_t, int64_t sparse_mode, const Tensor& dq_out,
                             const Tensor& dk_out, const Tensor& dv_out, const Tensor&) {
  Problem problem = {query,
                     key,
                     value,
                     drop_mask,
                     mask,
                     float(scale),
                     float(keep_probability),
                     previous_tokens,
                     next_tokens,
                     sparse_mode};
  problem.check(heads, layout, shift);
  require(softmax_max && softmax_sum && attention, "the forward pass's results are needed");
  check_same_dtype(query, dy, attention, dq_out, dk_out, dv_out);
  check_shape(dy, problem.result_shape());
  check_shape(softmax_max, problem.statistics_shape());
  check_same_shape(softmax_max, softmax_sum);
  check_same_shape(dy, attention);
  check_same_shape(query, dq_out);
  check_same_shape(key, dk_out);
  check_same_shape(value, dv_out);
  return [=] {
    Problem p = problem.staged();
    Tensor y = dense(attention, DType::Float32), grad = dense(dy, DType::Float32);
    const float *maxima = read<float>(softmax_max), *sums = read<float>(softmax_sum);
    Written<float> dq_array(dq_out), dk_array(dk_out), dv_array(dv_out);
    const Tensor &dq = dq_array.tensor(), &dk = dk_array.tensor(), &dv = dv_array.tensor();
    fill(dk, 0);
    fill(dv, 0);
    int64_t width = query.size(3), value_width = value.size(3);
    for_each_block(p, [&](const Block& b, float* weights, float* dscores) {
      b.write_scores(weights);
      gemm(b.rows, b.keys, value_width, b.queries(grad), b.all_keys(p.v).transposed(), dscores,
           b.keys);
      b.drop(dscores);
      for (int64_t row = 0; row < b.rows; ++row) {
        const float* y_row = b.queries(y).from(row, 0).data;
        const float* grad_row = b.queries(grad).from(row, 0).data;
        float *w = weights + row * b.keys, *d = dscores + row * b.keys;
        int64_t at = b.row_index(row) * kStatisticWidth;
        vectorized([=, count = b.keys, top = maxima[at], gain = 1 / sums[at], factor = p.scale] {
          float mean = 0;
#pragma omp simd reduction(+ : mean)
          for (int64_t j = 0; j < value_width; ++j) mean += y_row[j] * grad_row[j];
          for (int64_t j = 0; j < count; ++j) w[j] = exp_or_zero(w[j] - top) * gain;
          for (int64_t j = 0; j < count; ++j) d[j] = (d[j] - mean) * w[j] * factor;
        });
      }
      b.drop(weights);
      Matrix<float> ds = {dscores, b.keys}, kept = {weights, b.keys};
      gemm(b.rows, width, b.keys, ds, b.all_keys(p.k), b.query_data(dq), dq.strides[1]);
      gemm(b.keys, width, b.rows, ds.transposed(), b.queries(p.q), b.key_data(dk), dk.strides[1],
           true);
      gemm(b.keys, value_width, b.rows, kept.transposed(), b.queries(grad), b.key_data(dv),
           dv.strides[1], true);
    });
  };
}

}  // namespace emu::ops
