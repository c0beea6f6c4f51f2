// Operators that join, split or mask tensors by position.
#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// The parts of `whole` along an axis that have the shapes of `pieces`, and cover it.
Tensors parts_like(const Tensor& whole, int64_t axis, const Tensors& pieces) {
  Tensors parts;
  int64_t start = 0;
  for (const Tensor& piece : pieces) {
    parts.push_back(whole.narrow(axis, start, piece.size(axis)));
    check_same_shape(parts.back(), piece);
    start += piece.size(axis);
  }
  require(start == whole.size(axis), "the pieces cover ", start, " of ", whole.size(axis));
  return parts;
}

Work copy_each(const Tensors& to, const Tensors& from) {
  for (size_t i = 0; i < to.size(); ++i) check_can_cast(from[i].dtype, to[i]);
  return [=] {
    for (size_t i = 0; i < to.size(); ++i) {
      if (to[i].numel()) copy(to[i], from[i]);
    }
  };
}

Work triangle(const Tensor& self, int64_t diagonal, bool lower, const Tensor& out) {
  check_same_dtype(self, out);
  check_same_shape(self, out);
  require(self.rank() >= 2, "a triangle needs two axes");
  return [=] {
    if (out.numel() == 0) return;
    int64_t rows = self.size(-2), columns = self.size(-1), bytes = size_of(self.dtype);
    int64_t shift = std::clamp(diagonal, -rows, columns) + lower;
    const char* from = read_bytes(self);
    write_bytes(out, false, [&](char* to) {
      parallel_for(out.numel() / columns, columns, [=](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          int64_t start = row * columns * bytes, stop = start + columns * bytes;
          int64_t edge = start + std::clamp<int64_t>(row % rows + shift, 0, columns) * bytes;
          int64_t kept = lower ? start : edge, cleared = lower ? edge : start;
          std::memmove(to + kept, from + kept, lower ? edge - start : stop - edge);
          std::memset(to + cleared, 0, lower ? stop - edge : edge - start);
        }
      });
    });
  };
}

}  // namespace

// Tensors of shape [0] are left out, whatever the rank of the others.
Work Cat(const Tensors& tensors, int64_t dim, const Tensor& out) {
  Tensors pieces;
  std::copy_if(tensors.begin(), tensors.end(), std::back_inserter(pieces),
               [](const Tensor& x) { return x.shape != Ints{0}; });
  if (pieces.empty()) return [] {};
  return copy_each(parts_like(out, wrap_axis(dim, out.rank()), pieces), pieces);
}

Work SplitWithSize(const Tensor& self, const Ints& sizes, int64_t dim, const Tensors& out) {
  require(self.rank() > 0 && sizes.size() == int64_t(out.size()), "cannot split ", self.shape,
          " by ", sizes, " into ", out.size(), " tensors");
  int64_t axis = wrap_axis(dim, self.rank());
  for (size_t i = 0; i < out.size(); ++i) check_shape(out[i], self.shape.with(axis, sizes[i]));
  return copy_each(out, parts_like(self, axis, out));
}

Work Tril(const Tensor& self, int64_t diagonal, const Tensor& out) {
  return triangle(self, diagonal, true, out);
}

Work Triu(const Tensor& self, int64_t diagonal, const Tensor& out) {
  return triangle(self, diagonal, false, out);
}

}  // namespace emu::ops
