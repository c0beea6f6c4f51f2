#include "kernels/common/rows.h"

#include "kernels/common/normalization.h"

namespace npu {
namespace {

Tensor rms_weight(const Rows& rows, const Tensor& scale) {
  return scale ? rows.weight(scale) : full({rows.length}, 1, rows.dtype);
}

}  // namespace

Tensor rms_normalized(const Rows& rows, const Tensor& x, const Tensor& scale, double epsilon,
                      Output rstd_out) {
  Tensor y = empty_like(x), rstd = rows.new_statistic();
  if (x.numel() == 0) {
    fill(rstd, 0);
  } else {
    aclnn::RmsNorm(rows.matrix(x), rms_weight(rows, scale), epsilon, rows.matrix(y), rstd);
  }
  if (rstd_out && rstd_out.shape().product() != rows.count) rstd_out.resize({rows.count});
  rstd_out.retype(DType::Float32).assign(rstd);
  return y;
}

void rms_gradient(const Rows& rows, const Tensor& x, const Tensor& scale, const Tensor& rstd,
                  const Tensor& dy, Output dx_out, Output dscale_out) {
  if (NormGradients{dx_out, dscale_out, {}}.finish_if_empty(x)) return;
  Tensor dx = empty_like(x), dscale = empty({rows.length}, DType::Float32);
  aclnn::RmsNormGrad(rows.matrix(cast(dy, x.dtype)), rows.matrix(x), rows.column(rstd),
                     rms_weight(rows, scale), rows.matrix(dx), dscale);
  dx_out.assign(dx);
  if (scale) dscale_out.assign(dscale);
}

Rows trailing(const Tensor& x, const Ints& shape) {
  require(!shape.empty() && shape.size() <= x.rank() && x.shape.slice(-shape.size()) == shape,
          "the input's shape ", x.shape, " does not end in ", shape);
  return Rows(x, -shape.size());
}

}  // namespace npu
