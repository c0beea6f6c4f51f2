// Padding with a constant, or with the tensor's own elements.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

enum class Mode { Reflect, Replicate, Wrap };

// Where the padding of the last `axes` axes comes from.
struct Borders {
  // One side of one axis, and the elements that it repeats, as views of the padded tensor.
  struct Side {
    int64_t axis;
    Tensor border;
    Tensor source;
  };

  Borders(Mode how, int64_t axes, const Tensor& self, const Ints& pairs, const Tensor& padded)
      : mode(how), padding(pairs) {
    check_same_dtype(self, padded);
    require(pairs.size() == 2 * axes, "padding must have ", 2 * axes, " items");
    require(self.rank() == axes + 1 || self.rank() == axes + 2, "self has rank ", self.rank());
    require(self.shape.slice(-axes - 1).product() > 0, "only the batch may be empty");
    Ints shape = self.shape;
    for (int64_t i = 0; i < pairs.size(); ++i) {
      require(pairs[i] >= 0 && pairs[i] < self.size(-1 - i / 2), "padding ", pairs,
              " does not suit ", self.shape);
      shape[self.rank() - 1 - i / 2] += pairs[i];
    }
    check_shape(padded, shape);
  }

  // `padded` without the borders of the axes from pair `first` on.
  Tensor inside(Tensor padded, int64_t first = 0) const {
    for (int64_t i = 2 * first; i < padding.size(); i += 2) {
      padded = padded.slice(-1 - i / 2, padding[i], padded.size(-1 - i / 2) - padding[i + 1]);
    }
    return padded;
  }

  // In an order in which each source is complete before it is repeated.
  std::vector<Side> sides(const Tensor& padded) const {
    std::vector<Side> found;
    for (int64_t i = 0; i < padding.size(); ++i) {
      if (padding[i] == 0) continue;
      Tensor region = inside(padded, i / 2 + 1);
      int64_t axis = padded.rank() - 1 - i / 2, start = padding[i & ~1];
      int64_t stop = padded.shape[axis] - padding[i | 1];
      bool after = i % 2;
      int64_t first = mode == Mode::Reflect     ? (after ? stop - 2 : 2 * start)
                      : mode == Mode::Replicate ? (after ? stop - 1 : start)
                                                : (after ? start : stop - start);
      Tensor source = region.narrow(axis, first, 1);
      source.shape[axis] = padding[i];
      source.strides[axis] *= mode == Mode::Reflect ? -1 : mode == Mode::Wrap;
      found.push_back({axis, region.narrow(axis, after ? stop : 0, padding[i]), source});
    }
    return found;
  }

  Mode mode;
  Ints padding;
};

// Circular padding keeps a whole row in the chip's local memory.
void check_row_fits(const Borders& borders, const Tensor& padded, int64_t most_halves) {
  int64_t most = is_half(padded.dtype) ? most_halves : 98176 / size_of(padded.dtype);
  require(borders.mode != Mode::Wrap || padded.size(-1) < most, "the last axis is too long");
}

Work extend(const Borders& borders, const Tensor& self, const Tensor& out) {
  check_row_fits(borders, out, borders.padding.size() == 4 ? 49088 : 9088);
  return [=] {
    copy(borders.inside(out), self);
    for (const auto& side : borders.sides(out)) copy(side.border, side.source);
  };
}

Work fold_back(const Borders& borders, const Tensor& grad, const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  check_same_shape(self, out);
  check_row_fits(borders, grad, 16362);
  int64_t widest = *std::max_element(borders.padding.begin(), borders.padding.end());
  require(self.dtype != DType::BFloat16 || borders.mode == Mode::Wrap || widest <= 7,
          "bfloat16 takes a padding of at most 7");
  return [=] {
    Tensor sums = scratch(grad.shape, compute_type(grad.dtype));
    copy(sums, grad);
    auto sides = borders.sides(sums);
    for (auto side = sides.rbegin(); side != sides.rend(); ++side) {
      for (int64_t i = 0; i < side->border.shape[side->axis]; ++i) {
        Tensor total = side->source.select(side->axis, i);
        map<kInexact>(
            total, [](auto x, auto y) { return x + y; }, total,
            side->border.select(side->axis, i))();
      }
    }
    copy(out, borders.inside(sums));
  };
}

}  // namespace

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

Work ReflectionPad2d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Reflect, 2, self, padding, out), self, out);
}

Work ReflectionPad2dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                             const Tensor& out) {
  return fold_back(Borders(Mode::Reflect, 2, self, padding, grad), grad, self, out);
}

Work ReflectionPad3d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Reflect, 3, self, padding, out), self, out);
}

Work ReflectionPad3dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                             const Tensor& out) {
  return fold_back(Borders(Mode::Reflect, 3, self, padding, grad), grad, self, out);
}

Work ReplicationPad2d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Replicate, 2, self, padding, out), self, out);
}

Work ReplicationPad2dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                              const Tensor& out) {
  return fold_back(Borders(Mode::Replicate, 2, self, padding, grad), grad, self, out);
}

Work ReplicationPad3d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Replicate, 3, self, padding, out), self, out);
}

Work ReplicationPad3dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                              const Tensor& out) {
  return fold_back(Borders(Mode::Replicate, 3, self, padding, grad), grad, self, out);
}

Work CircularPad2d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Wrap, 2, self, padding, out), self, out);
}

Work CircularPad2dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                           const Tensor& out) {
  return fold_back(Borders(Mode::Wrap, 2, self, padding, grad), grad, self, out);
}

Work CircularPad3d(const Tensor& self, const Ints& padding, const Tensor& out) {
  return extend(Borders(Mode::Wrap, 3, self, padding, out), self, out);
}

Work CircularPad3dBackward(const Tensor& grad, const Tensor& self, const Ints& padding,
                           const Tensor& out) {
  return fold_back(Borders(Mode::Wrap, 3, self, padding, grad), grad, self, out);
}

}  // namespace emu::ops
