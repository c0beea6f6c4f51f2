// What the normalisation operators share.
#pragma once

#include <array>

#include "emulator/engine/reduce.h"
#include "emulator/runtime/failure.h"

namespace emu {

// term(0) + ... + term(count - 1): in float lanes within a block, and in double across blocks.
template <class Term>
double sum_of(int64_t count, Term term) {
  double total = 0;
  for (int64_t at = 0; at < count; at += kBlock) {
    auto shifted = [=](int64_t i) { return term(at + i); };
    total += fold_terms(std::min(kBlock, count - at), 0.f, shifted, std::plus<>());
  }
  return total;
}

// The gradients that a backward operator's outputMask asks for; the others become absent.
inline std::array<Tensor, 3> masked(const Ints& mask, std::array<Tensor, 3> gradients) {
  require(mask.size() == 3, "outputMask needs 3 items, not ", mask.size());
  for (int i = 0; i < 3; ++i) {
    expect(!mask[i] || bool(gradients[i]), ACLNN_ERR_PARAM_NULLPTR, "gradient ", i, " is null");
    if (!mask[i]) gradients[i] = {};
  }
  return gradients;
}

}  // namespace emu
