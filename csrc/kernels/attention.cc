// Attention and rotary position embedding.
#include "kernels/common/attention.h"

#include <cmath>

#include "kernels/common/rotary.h"

namespace npu {
namespace {

// The gradient is not told `is_test`, so a forward pass without dropout saves this offset.
constexpr int64_t kNoDropout = -1;

Attention describe(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask,
                   bool causal, double dropout, RandomState random) {
  double scale = 1 / std::sqrt(double(q.size(-1)));
  return {q, k, v, scale, mask, causal, random.offset == kNoDropout ? 0 : dropout, random};
}

// `statistics` stands where Paddle's GPU kernel keeps its log-sum-exp; only the gradient reads it.
void flash_attn(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& fixed_seed_offset,
                const Tensor& mask, double dropout, bool causal, bool return_softmax, bool is_test,
                const std::string&, Output out, Output softmax, Output statistics,
                Output seed_offset) {
  RandomState random = {0, kNoDropout};
  if (dropout != 0 && !is_test) {
    random = fixed_seed_offset ? random_state(fixed_seed_offset)
                               : next_random_state(q.shape.slice(0, -1).product() * k.size(1));
  }
  Attention attention = describe(q, k, v, mask, causal, dropout, random);
  Tensor saved = attention.forward(out.alloc());
  statistics.resize(saved.shape).retype(saved.dtype).assign(saved);
  Tensor weights = return_softmax ? attention.weights() : empty({0}, q.dtype);
  softmax.resize(weights.shape).assign(weights);
  if (seed_offset) {
    auto* pair = static_cast<int64_t*>(seed_offset.alloc_on_host().address());
    pair[0] = random.seed, pair[1] = random.offset;
  }
}

void flash_attn_grad(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& out,
                     const Tensor& statistics, const Tensor& seed_offset, const Tensor& mask,
                     const Tensor& dout, double dropout, bool causal, Output dq, Output dk,
                     Output dv) {
  RandomState random = dropout == 0 ? RandomState{0, kNoDropout} : random_state(seed_offset);
  describe(q, k, v, mask, causal, dropout, random)
      .backward(out, statistics, dout, dq.alloc(), dk.alloc(), dv.alloc());
}

// x is [batch, length, 3, heads, width].
void self_dp_attention(const Tensor& x, double scale, int64_t, Output out) {
  Attention{x.select(2, 0), x.select(2, 1), x.select(2, 2), scale}.forward(out.alloc());
}

void rotary(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& sin, const Tensor& cos,
            const Tensor& positions, bool interleaved, bool time_major, double base, Output out_q,
            Output out_k, Output out_v) {
  Rotary rotation(q, sin, cos, positions, interleaved, time_major, base);
  rotation.apply(q, out_q, false);
  rotation.apply(k, out_k, false);
  rotation.apply(v, out_v, false);
}

void rotary_grad(const Tensor& sin, const Tensor& cos, const Tensor& positions,
                 const Tensor& dout_q, const Tensor& dout_k, const Tensor& dout_v, bool interleaved,
                 bool time_major, double base, Output dq, Output dk, Output dv) {
  Rotary rotation(dout_q, sin, cos, positions, interleaved, time_major, base);
  rotation.apply(dout_q, dq, true);
  rotation.apply(dout_k, dk, true);
  rotation.apply(dout_v, dv, true);
}

}  // namespace

NPU_KERNEL(flash_attn, flash_attn, kFloats).host_inputs({3}).host_outputs({3});
NPU_KERNEL(flash_attn_grad, flash_attn_grad, kFloats).host_inputs({5});
NPU_KERNEL(self_dp_attention, self_dp_attention, kFloats);
NPU_KERNEL(fused_rotary_position_embedding, rotary, kFloats);
NPU_KERNEL(fused_rotary_position_embedding_grad, rotary_grad, kFloats);

}  // namespace npu
