// query * cos + rotate_half(query) * sin. The tables get no gradient.
#include "custom_ops/custom_op.h"
#include "kernels/common/rotary.h"

namespace npu {
namespace {

std::vector<Ints> shapes(const std::vector<Ints>& inputs) { return {inputs[0]}; }

void forward(const Tensor& query, const Tensor& cos, const Tensor& sin, Output out) {
  require(query.rank() == 4, "the query must be [batch, length, heads, width], not ", query.shape);
  Ints table = {1, query.size(1), 1, query.size(3)};
  require(cos.shape == table && sin.shape == table, "cos and sin must have shape ", table, ", not ",
          cos.shape, " and ", sin.shape);
  Rotary(query, sin, cos).apply(query, out, false);
}

void backward(const Tensor& query, const Tensor& dout, const Tensor& cos, const Tensor& sin,
              Output dquery) {
  Rotary(query, sin, cos).apply(dout, dquery, true);
}

}  // namespace

const CustomOp kRope = {"fused_rope",      {"query", "cos", "sin"}, {},
                        {"query_out"},     run_as_kernel<forward>,  shapes,
                        {DType::Undefined}};
const CustomOp kRopeGrad = {"fused_rope_grad",
                            {"query", "query_out@GRAD", "cos", "sin"},
                            {},
                            {"query@GRAD"},
                            run_as_kernel<backward>};

}  // namespace npu
