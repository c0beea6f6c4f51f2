// The fused linear layers of paddle.incubate.
#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

// GeluV2's `approximate`.
constexpr int64_t kExactGelu = 0, kTanhGelu = 1;

Tensor left_matrix(const Tensor& x, bool transpose) {
  return transpose ? transposed(as_rows(x, 1)) : as_rows(x);
}

// Like Paddle's GPU kernel, this uses gelu's tanh form. `reserve` keeps the activation's input.
void gemm_epilogue(const Tensor& x, const Tensor& y, const Tensor& bias, bool transpose_x,
                   bool transpose_y, const std::string& activation, Output out, Output reserve) {
  Tensor left = left_matrix(x, transpose_x), right = transpose_y ? transposed(y) : y;
  if (activation == "none") return void(addmm(bias, left, right, out));
  require(activation == "relu" || activation == "gelu", "unknown activation '", activation, "'");
  Tensor sums = addmm(bias, left, right).view(out.shape());
  activation == "relu" ? aclnn::Relu(sums, out) : aclnn::GeluV2(sums, kTanhGelu, out);
  reserve.resize(sums.shape).retype(sums.dtype).assign(sums);
}

void gemm_epilogue_grad(const Tensor& x, const Tensor& y, const Tensor& reserve, const Tensor& dout,
                        bool transpose_x, bool transpose_y, const std::string& activation,
                        Output dx, Output dy, Output dbias) {
  // Callers name it with or without "_grad".
  std::string name = activation.substr(0, 4);
  require(name == "none" || reserve, "the gradient of ", name, " needs the reserved space");
  Tensor dsums = as_rows(name == "relu"   ? aclnn::ThresholdBackward(dout, reserve, 0)
                         : name == "gelu" ? aclnn::GeluBackwardV2(dout, reserve, "tanh")
                                          : dout);
  Tensor left = left_matrix(x, transpose_x), right = transpose_y ? transposed(y) : y;
  if (dx) transpose_x ? matmul(right, transposed(dsums), dx) : matmul(dsums, transposed(right), dx);
  if (dy) transpose_y ? matmul(transposed(dsums), left, dy) : matmul(transposed(left), dsums, dy);
  if (dbias) dbias.assign(sum_over(dsums, {0}));
}

// Adds a linear layer's parameter gradients to running totals, in place where there are some.
void linear_param_grad_add(const Tensor& x, const Tensor& dout, const Tensor& dweight,
                           const Tensor& dbias, bool, bool has_bias, Output dweight_out,
                           Output dbias_out) {
  DType dtype = dweight ? dweight.dtype : dweight_out.dtype();
  Tensor rows = as_rows(cast(dout, dtype));
  Tensor inputs = transposed(as_rows(cast(x, dtype)));
  dweight_out.share(addmm(dweight, inputs, rows, dweight ? Out(dweight) : Out()));
  if (!has_bias) return;
  Tensor sums = sum_over(rows, {0});
  dbias ? dbias_out.share(aclnn::Add(dbias, sums, 1, dbias)) : dbias_out.assign(sums);
}

Tensor activate(const Tensor& x, const std::string& name) {
  if (name == "gelu") return aclnn::GeluV2(x, kExactGelu);
  if (name == "relu") return aclnn::Relu(x);
  require(name == "swiglu" || name == "geglu", "unknown activation '", name, "'");
  int64_t width = x.size(-1) / 2;
  Tensor gate = x.narrow(-1, 0, width);
  return (name == "swiglu" ? aclnn::Silu(gate) : activate(gate, "gelu")) *
         x.narrow(-1, width, width);
}

void bias_act(const Tensor& x, const Tensor& bias, const Tensor& dequant_scales,
              const Tensor& shift, const Tensor& smooth, const std::string& activation,
              const std::string&, double quant_scale, int64_t, double, double, Output out) {
  require(!dequant_scales && !shift && !smooth && quant_scale <= 0,
          "fused_bias_act does not support quantisation on npu");
  out.assign(activate(bias ? widen(x) + bias : widen(x), activation));
}

}  // namespace

NPU_KERNEL(fused_gemm_epilogue, gemm_epilogue, kFloats);
NPU_KERNEL(fused_gemm_epilogue_grad, gemm_epilogue_grad, kFloats);
NPU_KERNEL(fused_linear_param_grad_add, linear_param_grad_add, kFloats);
NPU_KERNEL(fused_bias_act, bias_act, kFloats);

}  // namespace npu
