// Attention and rotary position embedding.
#include "kernels/common/attention.h"

#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

// The gradient is not told `is_test`, so a forward pass without dropout saves this offset.
constexpr int64_t kNoDropout = -1;

Attention describe(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask,
                   bool causal, double dropout, RandomState random) {
  double scale = 1 / std::sqrt(double(q.size(-1)));
  return {q, k, v, scale, mask, causal, random.offset == kNoDropout ? 0 : dropout, random};
}

RandomState random_state(const Tensor& seed_offset) {
  Ints pair = download_ints(seed_offset);
  require(pair.size() == 2, "expected a seed and an offset, not ", pair);
  return {pair[0], pair[1]};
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
  describe(q, k, v, mask, causal, dropout, random).backward(out, statistics, dout, dq, dk, dv);
}

// x is [batch, length, 3, heads, width].
void self_dp_attention(const Tensor& x, double scale, int64_t, Output out) {
  Attention{x.select(2, 0), x.select(2, 1), x.select(2, 2), scale}.forward(out.alloc());
}

// Turns pairs of features: neighbours if `interleaved`, otherwise one from each half. Features
// beyond the tables' width are left as they are.
class Rotary {
 public:
  Rotary(const Tensor& q, const Tensor& sin, const Tensor& cos, const Tensor& positions,
         bool interleaved, bool time_major, double base)
      : interleaved_(interleaved), time_major_(time_major) {
    require(q.rank() == 4, "rotary embedding needs 4-d inputs, not shape ", q.shape);
    int64_t length = q.size(time_major ? 0 : 1), width = sin && cos ? sin.size(-1) : q.size(3);
    require(width > 0 && width % 2 == 0 && width <= q.size(3), "cannot rotate ", width, " of ",
            q.size(3), " features");
    if (sin && cos) {
      sin_ = look_up(sin, positions, length);
      cos_ = look_up(cos, positions, length);
    } else {
      Tensor rates = aclnn::Exp(count(width / 2) * (-2 * std::log(base) / double(width)));
      Tensor steps = positions ? cast(positions, DType::Float32) : count(length);
      Tensor angles =
          steps.reshape({-1, length, 1, 1, 1}) * rates.unsqueeze(1).expand({width / 2, 2});
      sin_ = aclnn::Sin(angles.view({-1, length, 1, width}));
      cos_ = aclnn::Cos(angles.view({-1, length, 1, width}));
    }
  }

  // `backward` applies the transposed map.
  void apply(const Tensor& x, const Output& out, bool backward) const {
    if (!x || !out) return;
    Tensor from = x, to = out.alloc();
    if (x.numel() == 0) return;
    if (time_major_) from = from.transpose(0, 1), to = to.transpose(0, 1);
    int64_t width = cos_.size(-1);
    if (width < x.size(3)) copy(to, from);
    Tensor features = widen(from.narrow(3, 0, width)), turned = features * cos_;
    for (int side : {0, 1}) {
      Tensor sum = half(turned, side), sin = half(sin_, backward ? 1 - side : side);
      aclnn::Addcmul(sum, half(features, 1 - side), sin, side == backward ? -1 : 1,
                     x.dtype == sum.dtype ? half(to.narrow(3, 0, width), side) : sum);
    }
    if (x.dtype != turned.dtype) copy(to.narrow(3, 0, width), turned);
  }

 private:
  static Tensor count(int64_t n) { return aclnn::Arange(0, n, 1, empty({n}, DType::Float32)); }

  // [batch or 1, length, 1, width]
  static Tensor look_up(const Tensor& table, const Tensor& positions, int64_t length) {
    int64_t width = table.size(-1);
    Tensor rows = table.reshape({-1, width});
    if (!positions) return widen(rows.narrow(0, 0, length)).view({1, length, 1, width});
    Tensor chosen = aclnn::IndexSelect(rows, 0, positions.reshape({positions.numel()}),
                                       empty({positions.numel(), width}, rows.dtype));
    return widen(chosen).view({positions.size(0), length, 1, width});
  }

  // The first or second members of the pairs.
  Tensor half(const Tensor& x, int side) const {
    int64_t width = x.size(3);
    return interleaved_ ? x.slice(3, side, width, 2) : x.narrow(3, side * width / 2, width / 2);
  }

  bool interleaved_, time_major_;
  Tensor sin_, cos_;
};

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
