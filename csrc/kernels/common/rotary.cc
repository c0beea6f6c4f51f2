#include "kernels/common/rotary.h"

#include <cmath>

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

Tensor count(int64_t n) { return aclnn::Arange(0, n, 1, empty({n}, DType::Float32)); }

// [batch or 1, length, 1, width]
Tensor look_up(const Tensor& table, const Tensor& positions, int64_t length) {
  int64_t width = table.size(-1);
  Tensor rows = table.reshape({-1, width});
  if (!positions) return widen(rows.narrow(0, 0, length)).view({1, length, 1, width});
  Tensor chosen = aclnn::IndexSelect(rows, 0, positions.reshape({positions.numel()}),
                                     empty({positions.numel(), width}, rows.dtype));
  return widen(chosen).view({positions.size(0), length, 1, width});
}

}  // namespace

Rotary::Rotary(const Tensor& q, const Tensor& sin, const Tensor& cos, const Tensor& positions,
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

void Rotary::apply(const Tensor& x, const Output& out, bool backward) const {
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

Tensor Rotary::half(const Tensor& x, int side) const {
  int64_t width = x.size(3);
  return interleaved_ ? x.slice(3, side, width, 2) : x.narrow(3, side * width / 2, width / 2);
}

}  // namespace npu
