#include "custom_ops/custom_op.h"
#include "kernels/common/rows.h"

namespace npu {
namespace {

std::vector<Ints> shapes(const std::vector<Ints>& inputs) {
  const Ints &x = inputs[0], &gamma = inputs[1];
  require(gamma.size() <= x.size(), "the input's shape ", x, " does not end in ", gamma);
  return {x, x.slice(0, x.size() - gamma.size()) + Ints::filled(gamma.size(), 1)};
}

void forward(const Tensor& x, const Tensor& gamma, double epsilon, Output y, Output rstd) {
  y.assign(rms_normalized(trailing(x, gamma.shape), x, gamma, epsilon, rstd));
}

void backward(const Tensor& dy, const Tensor& x, const Tensor& rstd, const Tensor& gamma, Output dx,
              Output dgamma) {
  rms_gradient(trailing(x, gamma.shape), x, gamma, rstd, dy, dx, dgamma);
}

}  // namespace

const CustomOp kRmsNorm = {"rms_norm_npu",
                           {"x", "gamma"},
                           {"epsilon: float"},
                           {"y", "rstd"},
                           run_as_kernel<forward>,
                           shapes,
                           {DType::Undefined, DType::Float32}};
const CustomOp kRmsNormGrad = {"rms_norm_npu_grad",
                               {"y@GRAD", "x", "rstd", "gamma"},
                               {},
                               {"x@GRAD", "gamma@GRAD"},
                               run_as_kernel<backward>};

}  // namespace npu
