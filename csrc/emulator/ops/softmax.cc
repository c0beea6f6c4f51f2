// Softmax, its logarithm and their gradients.
#include "emulator/engine/exponential.h"
#include "emulator/engine/lanes.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"
#include "emulator/runtime/settings.h"

namespace emu::ops {
namespace {

constexpr int64_t kSlabPerThread = 1 << 16;

// One line along the axis, where that is the innermost.
template <class T>
struct Row {
  using Totals = std::array<T, 1>;

  // Calls body(offset of the element, index of its line) for every element.
  template <class Body>
  void each(Body body) const {
#pragma GCC ivdep
    for (int64_t i = 0; i < length; ++i) body(i, 0);
  }
  // Folds each line of `values`.
  template <class Combine>
  void reduce(const T* values, Totals& totals, T identity, Combine combine) const {
    auto same = [](T x) { return x; };
    totals[0] = identity;
    for (int64_t at = 0; at < length; at += kBlock) {
      totals[0] = combine(
          totals[0], fold(values + at, std::min(kBlock, length - at), identity, same, combine));
    }
  }

  int64_t length;
  static constexpr int64_t lines = 1;
};

// Neighbouring lines along any other axis, which are worked on side by side.
template <class T>
struct Columns {
  static constexpr int64_t kMostLines = 256;
  using Totals = std::array<T, kMostLines>;

  template <class Body>
  void each(Body body) const {
    for (int64_t i = 0; i < length; ++i) {
#pragma GCC ivdep
      for (int64_t line = 0; line < lines; ++line) body(i * stride + line, line);
    }
  }
  template <class Combine>
  void reduce(const T* values, Totals& totals, T identity, Combine combine) const {
    std::fill_n(totals.data(), lines, identity);
    each([&](int64_t at, int64_t line) { totals[line] = combine(totals[line], values[at]); });
  }

  int64_t length;
  int64_t lines;
  int64_t stride;
};

// Rows that would mostly be a vector's remainder are turned into columns, a few at a time.
template <class T, class Run>
void for_short_rows(const T* a, const T* b, T* out, int64_t rows, int64_t length, Run run) {
  constexpr int64_t kRows = 2 * kLanes;
  parallel_for((rows + kRows - 1) / kRows, kRows * length, [&](int64_t begin, int64_t end) {
    LaneBuffer<T> x(2 * length), y(b ? 2 * length : 0), result(2 * length);
    for (int64_t row = begin * kRows; row < std::min(end * kRows, rows); row += kRows) {
      const int64_t count = std::min(kRows, rows - row), at = row * length;
      transpose(x.data(), kRows, a + at, length, count, length);
      if (b) transpose(y.data(), kRows, b + at, length, count, length);
      run(Columns<T>{length, kRows, kRows}, x.data(), y.data(), result.data());
      transpose<T>(out + at, length, result.data(), kRows, length, count);
    }
  });
}

// Calls function(a Row or Columns, a, b, out) with pointers to its first element. `b` may be
// absent.
template <class T, class Function>
void for_lines(const Tensor& a, const Tensor& b, int64_t axis, const Tensor& out,
               Function function) {
  const int64_t outer = a.shape.slice(0, axis).product(), length = a.size(axis);
  const int64_t inner = a.rank() ? a.shape.slice(axis + 1).product() : 1;
  const T *first = read<T>(a), *second = b ? read<T>(b) : first;
  Written<T> result(out);
  auto run = [&](auto lines, const T* x, const T* y, T* to) {
    vectorized_for<T>([=] { function(lines, x, y, to); });
  };
  auto run_at = [&, to = result.data()](auto lines, int64_t at) {
    run(lines, first + at, second + at, to + at);
  };
  constexpr int64_t kWidth = Columns<T>::kMostLines;
  if (inner == 1 && length < kWidth && length % kLanes && outer >= kLanes) {
    return for_short_rows(first, b ? second : nullptr, result.data(), outer, length, run);
  }
  const int64_t groups = (inner + kWidth - 1) / kWidth;
  parallel_for(outer * groups, length * std::min(inner, kWidth), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      if (inner == 1) {
        run_at(Row<T>{length}, task * length);
        continue;
      }
      int64_t line = task % groups * kWidth;
      run_at(Columns<T>{length, std::min(kWidth, inner - line), inner},
             task / groups * length * inner + line);
    }
  });
}

// Half types are converted a slab at a time, so that the float32 copies stay in the cache.
template <unsigned kDomain, class Function>
Work along_axis(const Tensor& a, const Tensor& b, int64_t dim, const Tensor& out,
                Function function) {
  check_same_shape(a, b, out);
  check_same_dtype(a, b);
  const int64_t axis = wrap_axis(dim, a.rank());
  return typed<kDomain>(a.dtype, [=](auto zero) {
    using T = decltype(zero);
    bool flat = a.is_contiguous() && (!b || b.is_contiguous()) && out.is_contiguous();
    if (!is_half(a.dtype) || !flat || a.numel() == 0)
      return for_lines<T>(a, b, axis, out, function);
    const int64_t outer = a.shape.slice(0, axis).product();
    const int64_t rows =
        std::max<int64_t>(kSlabPerThread * settings().threads / (a.numel() / outer), 1);
    for (int64_t row = 0; row < outer; row += rows) {
      auto slab = [&](const Tensor& x) {
        return x ? x.view({outer, a.size(axis), -1}).slice(0, row, std::min(row + rows, outer)) : x;
      };
      ScratchScope scope;
      for_lines<T>(slab(a), slab(b), 1, slab(out), function);
    }
  });
}

// Writes exp(x - peak) to `out`, where each line's peak is its largest element, and sums that.
template <class Lines, class T, class Totals>
void exponentiate(const Lines& lines, const T* x, T* out, Totals& peaks, Totals& sums) {
  lines.reduce(x, peaks, -INFINITY, [](T a, T b) { return a > b ? a : b; });
  lines.each([&](int64_t at, int64_t line) { out[at] = decay(x[at] - peaks[line]); });
  lines.reduce(out, sums, 0, std::plus<T>());
}

}  // namespace

Work Softmax(const Tensor& self, int64_t dim, const Tensor& out) {
  return along_axis<kFloating>(self, {}, dim, out, [](auto lines, auto* x, auto*, auto* y) {
    typename decltype(lines)::Totals peaks, sums;
    exponentiate(lines, x, y, peaks, sums);
    for (int64_t line = 0; line < lines.lines; ++line) sums[line] = 1 / sums[line];
    lines.each([&](int64_t at, int64_t line) { y[at] *= sums[line]; });
  });
}

Work LogSoftmax(const Tensor& self, int64_t dim, const Tensor& out) {
  return along_axis<kFloating>(self, {}, dim, out, [](auto lines, auto* x, auto*, auto* y) {
    typename decltype(lines)::Totals peaks, sums;
    exponentiate(lines, x, y, peaks, sums);
    for (int64_t line = 0; line < lines.lines; ++line) sums[line] = std::log(sums[line]);
    lines.each([&](int64_t at, int64_t line) { y[at] = x[at] - peaks[line] - sums[line]; });
  });
}

Work SoftmaxBackward(const Tensor& grad, const Tensor& output, int64_t dim, const Tensor& out) {
  return along_axis<kFloat>(grad, output, dim, out, [](auto lines, auto* dy, auto* y, auto* dx) {
    typename decltype(lines)::Totals sums;
    lines.each([&](int64_t at, int64_t) { dx[at] = dy[at] * y[at]; });
    lines.reduce(dx, sums, 0, std::plus<float>());
    lines.each([&](int64_t at, int64_t line) { dx[at] = (dy[at] - sums[line]) * y[at]; });
  });
}

Work LogSoftmaxBackward(const Tensor& grad, const Tensor& output, int64_t dim, const Tensor& out) {
  return along_axis<kFloat>(grad, output, dim, out, [](auto lines, auto* dy, auto* y, auto* dx) {
    typename decltype(lines)::Totals sums;
    lines.reduce(dy, sums, 0, std::plus<float>());
    lines.each(
        [&](int64_t at, int64_t line) { dx[at] = dy[at] - exponential(y[at]) * sums[line]; });
  });
}

}  // namespace emu::ops
