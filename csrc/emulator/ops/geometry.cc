// Angles and cross products.
#include "emulator/engine/operator.h"

namespace emu::ops {

Work Atan2(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kFloating>(out, [](auto y, auto x) { return std::atan2(y, x); }, self, other);
}

Work LinalgCross(const Tensor& self, const Tensor& other, int64_t dim, const Tensor& out) {
  check_same_dtype(self, other, out);
  check_shape(out, broadcast_shapes(self.shape, other.shape));
  require(self.rank() > 0, "a 0-d tensor has no cross product");
  int64_t axis = wrap_axis(dim, self.rank()) + out.rank() - self.rank();
  require(out.numel() == 0 || out.shape[axis] == 3, "axis ", dim, " of ", out.shape, " is not 3");
  if (out.numel() == 0) return [] {};
  auto part = [&](const Tensor& x, int64_t i) { return x.expand(out.shape).select(axis, i); };
  auto product = [](auto a, auto b, auto c, auto x, auto y, auto z) {
    return std::array{b * z - c * y, c * x - a * z, a * y - b * x};
  };
  return map_in<kAny>(out.dtype, {part(out, 0), part(out, 1), part(out, 2)}, product, part(self, 0),
                      part(self, 1), part(self, 2), part(other, 0), part(other, 1), part(other, 2));
}

}  // namespace emu::ops
