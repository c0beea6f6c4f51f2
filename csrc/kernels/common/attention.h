// Scaled dot-product attention: aclnn's fused operator where it applies, otherwise composed.
#pragma once

#include "launch/kernel.h"

namespace npu {

// The fused operator repeats each row's maximum and sum this many times.
constexpr int64_t kStatisticWidth = 8;

// From a tensor of a seed and an offset.
RandomState random_state(const Tensor& seed_offset);

// q, k and v are [batch, length, heads, width]. Consecutive heads of q may share one of k and v.
struct Attention {
  Tensor q, k, v;
  double scale;
  // Added to the scores, which are [batch, heads, q's length, k's length]; true means "attend".
  Tensor mask = {};
  // The last query sees every key. A query that sees none gives zero.
  bool causal = false;
  double dropout = 0;
  RandomState random = {};
  // CANN's own kind of mask, in place of `causal`: true hides a key. It broadcasts to the scores.
  Tensor hidden = {};

  Ints scores_shape() const { return {q.size(0), q.size(2), q.size(1), k.size(1)}; }
  // The weights of the values, after dropout, in float32.
  Tensor weights() const;
  // Writes the result, and returns the float32 statistics that `backward` needs.
  Tensor forward(const Tensor& out) const;
  // Writes those of dq, dk and dv that are present.
  void backward(const Tensor& out, const Tensor& statistics, const Tensor& dout, const Tensor& dq,
                const Tensor& dk, const Tensor& dv) const;
};

}  // namespace npu
