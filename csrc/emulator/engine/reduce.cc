#include "emulator/engine/reduce.h"

namespace emu {

Reduction::Reduction(const Tensor& x, const Ints& axes, DType type) {
  Ints kept, reduced = axes;
  int64_t finest = -1;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!axes.contains(axis)) kept.push_back(axis);
    (axes.contains(axis) ? terms : results) *= x.shape[axis];
    if (x.shape[axis] > 1 && (finest < 0 || x.strides[axis] <= x.strides[finest])) finest = axis;
  }
  std::stable_sort(reduced.begin(), reduced.end(),
                   [&](int64_t a, int64_t b) { return x.strides[a] > x.strides[b]; });
  // Whichever is walked innermost must be long enough to pay for its set-up.
  constexpr int64_t kShort = 16;
  terms_are_inner = results < kShort || (axes.contains(finest) && terms >= kShort);
  cursor = Cursor(x.permute(terms_are_inner ? kept + reduced : reduced + kept), type);
}

Ints check_reduction(const Tensor& x, const Ints& dims, bool keep_dims, const Tensor& out) {
  Ints axes = dims.empty() ? Ints::range(0, x.rank()) : wrap_axes(dims, x.rank());
  check_shape(out, reduced_shape(x.shape, axes, keep_dims));
  return axes;
}

}  // namespace emu
