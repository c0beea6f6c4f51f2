// Padding with a constant, or with the tensor's own elements.
#include <utility>

#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

enum class Mode { Reflect, Replicate, Wrap };

// Where each element of a tensor whose last axes are padded comes from.
struct Borders {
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
    planes = shape.slice(0, -axes).product();
    plane_size = self.shape.slice(-axes).product();
    width = self.size(-1);
    columns = sources(0, width);
    for (int64_t pair = 1, stride = width; pair < axes; stride *= self.size(-1 - pair++)) {
      const std::vector<int64_t> inner = std::exchange(rows, {});
      for (int64_t source : sources(pair, self.size(-1 - pair))) {
        for (int64_t start : inner) rows.push_back(source * stride + start);
      }
    }
  }

  std::vector<int64_t> sources(int64_t pair, int64_t size) const {
    std::vector<int64_t> found;
    for (int64_t i = -padding[2 * pair]; i < size + padding[2 * pair + 1]; ++i) {
      found.push_back(mode == Mode::Reflect     ? size - 1 - std::abs(size - 1 - std::abs(i))
                      : mode == Mode::Replicate ? std::clamp<int64_t>(i, 0, size - 1)
                                                : (i + size) % size);
    }
    return found;
  }

  // Calls run(index in the padded tensor, index of its source, length) for every run of elements.
  // Threads share out whole planes, so no two have a source in common.
  template <class Run>
  void for_each_run(Run run) const {
    const int64_t before = padding[0], padded = columns.size();
    parallel_for(planes, rows.size() * padded, [&](int64_t begin, int64_t end) {
      const std::integral_constant<int64_t, 1> one;
      for (int64_t plane = begin, to = begin * rows.size() * padded; plane < end; ++plane) {
        for (int64_t row : rows) {
          const int64_t from = plane * plane_size + row;
          run(to + before, from, width);
          for (int64_t i = 0; i < before; ++i) run(to + i, from + columns[i], one);
          for (int64_t i = before + width; i < padded; ++i) run(to + i, from + columns[i], one);
          to += padded;
        }
      }
    });
  }

  Mode mode;
  Ints padding;
  int64_t planes, plane_size, width;
  std::vector<int64_t> columns, rows = {0};  // Offsets within a row, and within a plane.
};

// Circular padding keeps a whole row in the chip's local memory.
void check_row_fits(const Borders& borders, const Tensor& padded, int64_t most_halves) {
  int64_t most = is_half(padded.dtype) ? most_halves : 98176 / size_of(padded.dtype);
  require(borders.mode != Mode::Wrap || padded.size(-1) < most, "the last axis is too long");
}

Work extend(const Borders& borders, const Tensor& self, const Tensor& out) {
  check_row_fits(borders, out, borders.padding.size() == 4 ? 49088 : 9088);
  return [=] {
    const char* source = read_bytes(self);
    write_bytes(out, false, [&](char* target) {
      with_size(size_of(self.dtype), [&](auto bytes) {
        borders.for_each_run([=](int64_t to, int64_t from, auto length) {
          std::memcpy(target + to * bytes, source + from * bytes, length * bytes);
        });
      });
    });
  };
}

Work fold_back(const Borders& borders, const Tensor& grad, const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  check_same_shape(self, out);
  check_row_fits(borders, grad, 16362);
  int64_t widest = *std::max_element(borders.padding.begin(), borders.padding.end());
  require(self.dtype != DType::BFloat16 || borders.mode == Mode::Wrap || widest <= 7,
          "bfloat16 takes a padding of at most 7");
  return typed<kInexact>(grad.dtype, [=](auto zero) {
    using T = decltype(zero);
    const T* terms = read<T>(grad);
    Written<T> result(out);
    fill(result.tensor(), 0);
    borders.for_each_run([terms, sums = result.data()](int64_t at, int64_t source, auto length) {
#pragma GCC ivdep
      for (int64_t i = 0, count = length; i < count; ++i) sums[source + i] += terms[at + i];
    });
  });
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
