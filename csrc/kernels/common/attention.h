// Scaled dot-product attention: aclnn's fused operator where it applies, otherwise composed.
#pragma once

#include "launch/kernel.h"

namespace npu {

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

  Ints scores_shape() const { return {q.size(0), q.size(2), q.size(1), k.size(1)}; }
  // The weights of the values, after dropout, in float32.
  Tensor weights() const;
  // Writes the result, and returns the float32 statistics that `backward` needs.
  Tensor forward(const Tensor& out) const;
  void backward(const Tensor& out, const Tensor& statistics, const Tensor& dout, const Output& dq,
                const Output& dk, const Output& dv) const;
};

}  // namespace npu
