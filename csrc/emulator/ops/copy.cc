// Operators that move, convert or fill elements.
#include "emulator/engine/operator.h"

namespace emu::ops {

Work InplaceCopy(const Tensor& self, const Tensor& src) {
  return [self, source = src.expand(self.shape)] { copy(self, source); };
}

Work InplaceFillScalar(const Tensor& self, const Scalar& value) {
  return [=] { fill(self, value); };
}

Work Flip(const Tensor& self, const Ints& dims, const Tensor& out) {
  check_same_dtype(self, out);
  check_same_shape(self, out);
  Tensor reversed = self;
  for (int64_t axis : wrap_axes(dims, self.rank())) {
    reversed.offset += (self.shape[axis] - 1) * self.strides[axis];
    reversed.strides[axis] = -self.strides[axis];
  }
  return [=] { copy(out, reversed); };
}

}  // namespace emu::ops
