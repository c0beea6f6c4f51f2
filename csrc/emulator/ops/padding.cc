// Padding with a constant, or with the tensor's own elements.
#include "emulator/engine/operator.h"

namespace emu::ops {

// The pairs in `pad` run from the last axis backwards, and negative ones crop.
Work ConstantPadNd(const Tensor& self, const Ints& pad, const Scalar& value, const Tensor& out) {
  check_same_dtype(self, out);
  require(pad.size() % 2 == 0 && pad.size() / 2 <= self.rank(), "pad ", pad, " does not suit rank ",
          self.rank());
  Ints shape = self.shape;
  bool grows = false, vanishes = false;
  for (int64_t i = 0; i < pad.size(); i += 2) {
    int64_t& extent = shape[self.rank() - 1 - i / 2];
    require(extent + std::min({pad[i], pad[i + 1], pad[i] + pad[i + 1]}) >= 0, "pad ", pad,
            " crops more than ", self.shape);
    extent += pad[i] + pad[i + 1];
    grows |= pad[i] > 0 || pad[i + 1] > 0;
    vanishes |= extent == 0;
  }
  check_shape(out, shape);
  require(!(grows && vanishes), "the output ", shape, " has no elements");
  return [=] {
    Tensor kept = self, inside = out;
    for (int64_t i = pad.size() - 2; i >= 0; i -= 2) {
      int64_t axis = self.rank() - 1 - i / 2, extent = out.shape[axis];
      int64_t start = std::max<int64_t>(pad[i], 0),
              stop = extent - std::max<int64_t>(pad[i + 1], 0);
      fill(inside.slice(axis, 0, start), value);
      fill(inside.slice(axis, stop, extent), value);
      inside = inside.slice(axis, start, stop);
      kept = kept.narrow(axis, start - pad[i], stop - start);
    }
    copy(inside, kept);
  };
}

}  // namespace emu::ops
