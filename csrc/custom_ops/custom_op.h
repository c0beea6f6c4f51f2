// The official plugin's custom ops, which PaddleX and PaddleNLP call by name.
// Each is an ordinary kernel and a description; adapter.cc gives them to Paddle.
#pragma once

#include "launch/kernel.h"

namespace npu {

struct CustomOp {
  using Names = std::vector<std::string>;

  // A gradient's is its op's with "_grad".
  const char* name;
  // In the order of the kernel's parameters, and in Paddle's notation: "x@OPTIONAL", "x@GRAD",
  // "epsilon: float".
  Names inputs, attributes, outputs;
  void (*run)(Call&);
  // The outputs' shapes from the inputs', where an extent may be -1. Null for a gradient, whose
  // outputs are like the inputs that they are named after.
  std::vector<Ints> (*shapes)(const std::vector<Ints>& inputs) = nullptr;
  // The outputs' dtypes; Undefined stands for the first input's.
  std::vector<DType> dtypes = {};
};

// The `run` of a function that takes inputs, attributes and outputs as kernels do.
template <auto kernel>
void run_as_kernel(Call& call) {
  detail::invoke(kernel, call);
}

extern const CustomOp kRmsNorm, kRmsNormGrad;
extern const CustomOp kRope, kRopeGrad;
extern const CustomOp kFlashAttention, kFlashAttentionGrad;

}  // namespace npu
