// Random numbers. As on the A2, uniform and normal numbers are drawn in float32 and then cast.
#include <numeric>

#include "emulator/engine/operator.h"
#include "emulator/engine/philox.h"

namespace emu::ops {
namespace {

// Fills `out` with transform(word), a T.
template <class T, class Transform>
void draw(const Tensor& out, const Philox& stream, Transform transform) {
  Written<T> result(out);
  stream.for_blocks(out.numel(), [&](int64_t first, int64_t count, const uint32_t* words) {
    vectorized([=, to = result.data() + first] {
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) to[i] = transform(words[i]);
    });
  });
}

// The distance between the numbers of a floating type around x.
float spacing(float x, DType dtype) {
  int digits = dtype == DType::Float16 ? 11 : dtype == DType::BFloat16 ? 8 : 24;
  int exponent = std::max(std::ilogb(x), dtype == DType::Float16 ? -14 : -126);
  return std::ldexp(1.0f, exponent - digits + 1);
}

// Rounding must not reach the upper bound.
Work uniform(const Tensor& out, float from, float to, DType precision, const Philox& stream) {
  float step = spacing(std::nextafter(to, -INFINITY), precision);
  float last = std::max(from, (std::nearbyint(to / step) - 1) * step);
  return [=] {
    draw<float>(out, stream, [=](uint32_t word) {
      float value = from + (to - from) * unit_float(word);
      return value < last ? value : last;
    });
  };
}

// `count` numbers in (0, 1).
const double* open_units(int64_t count, const Philox& stream) {
  Tensor units = scratch({count}, DType::Float64);
  draw<double>(units, stream, [](uint32_t word) { return (word + 0.5) * 0x1p-32; });
  return units.data<double>();
}

void draw_with_replacement(const double* weights, int64_t classes, const double* units,
                           int64_t count, int64_t* drawn) {
  std::vector<double> totals(classes);
  std::partial_sum(weights, weights + classes, totals.begin());
  for (int64_t i = 0; i < count; ++i) {
    double level = units[i] * totals.back();
    drawn[i] = std::upper_bound(totals.begin(), totals.end() - 1, level) - totals.begin();
  }
}

// The classes with the largest weights after division by exponential noise.
void draw_without_replacement(const double* weights, int64_t classes, const double* units,
                              int64_t count, int64_t* drawn) {
  std::vector<std::pair<double, int64_t>> keys(classes);
  for (int64_t c = 0; c < classes; ++c) keys[c] = {weights[c] / std::log(units[c]), c};
  std::partial_sort(keys.begin(), keys.begin() + count, keys.end());
  for (int64_t i = 0; i < count; ++i) drawn[i] = keys[i].second;
}

}  // namespace

Work InplaceUniform(const Tensor& self, double from, double to, int64_t seed, int64_t offset) {
  require(from <= to, "from is above to");
  return uniform(self, from, to, self.dtype, Philox(seed, offset));
}

// The cast truncates towards zero, also where `from` is negative.
Work InplaceRandom(const Tensor& self, int64_t from, int64_t to, int64_t seed, int64_t offset) {
  require(from < to, "from must be below to");
  Philox stream(seed, offset);
  return [=] {
    Tensor values = scratch(self.shape, DType::Float32);
    uniform(values, from, self.dtype == DType::Bool ? 2 : to, DType::Float32, stream)();
    copy(self, dense(values, DType::Int64));
  };
}

// Box and Muller's transform makes two numbers from two words.
Work InplaceNormal(const Tensor& self, double mean, double deviation, int64_t seed,
                   int64_t offset) {
  require(deviation >= 0, "std is negative");
  Philox stream(seed, offset);
  return [=, mean = float(mean), deviation = float(deviation)] {
    Written<float> result(self);
    stream.for_blocks(self.numel(), [&](int64_t first, int64_t count, const uint32_t* words) {
      float values[kBlock];
      vectorized([=, pairs = (count + 1) / 2, to = &values[0]] {
        constexpr float kTurn = 2 * M_PI;
#pragma GCC ivdep
        for (int64_t i = 0; i < pairs; ++i) {
          float radius = deviation * std::sqrt(-2 * std::log(1 - unit_float(words[i])));
          float angle = kTurn * unit_float(words[pairs + i]);
          // A sine and a cosine of one angle would become sincos, which does not vectorise.
          to[i] = mean + radius * std::cos(angle);
          to[pairs + i] = mean + radius * std::cos(angle - kTurn / 4);
        }
      });
      std::copy_n(values, count, result.data() + first);
    });
  };
}

Work InplaceBernoulli(const Tensor& self, const Scalar& prob, int64_t seed, int64_t offset) {
  require(prob.real() >= 0 && prob.real() <= 1, "prob is outside 0..1");
  Philox stream(seed, offset);
  return [=, bound = uint32_t(prob.real() * 0x1p31)] {
    Tensor out = size_of(self.dtype) == 1 ? self.reinterpret(DType::Bool) : self;
    draw<bool>(out, stream, [=](uint32_t word) { return word >> 1 < bound; });
  };
}

Work Randperm(int64_t n, int64_t seed, int64_t offset, const Tensor& out) {
  check_shape(out, {n});
  Philox stream(seed, offset);
  return [=] {
    const double* units = open_units(n, stream);
    Written<int64_t> result(out);
    int64_t* order = result.data();
    for (int64_t i = 0; i < n; ++i) {
      order[i] = i;
      std::swap(order[i], order[int64_t(units[i] * (i + 1))]);
    }
  };
}

Work Multinomial(const Tensor& self, int64_t count, bool replacement, int64_t seed, int64_t offset,
                 const Tensor& out) {
  require(self.rank() == 1 || self.rank() == 2, "self must have one or two axes");
  int64_t classes = self.size(-1);
  require(count > 0 && (replacement || count <= classes), "cannot draw ", count, " of ", classes);
  require(classes <= 1 << 24, "there are more than 2**24 classes");
  check_shape(out, self.shape.with(-1, count));
  Philox stream(seed, offset);
  return [=] {
    if (self.numel() == 0) return;
    int64_t rows = self.numel() / classes, per_row = replacement ? count : classes;
    const double* weights = read<double>(self);
    const double* units = open_units(rows * per_row, stream);
    Written<int64_t> result(out);
    parallel_for(rows, 8 * (classes + count), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const double *first = weights + row * classes, *last = first + classes;
        require(std::all_of(first, last, [](double w) { return w >= 0; }) &&
                    std::any_of(first, last, [](double w) { return w > 0; }),
                "the weights must not be negative, NaN or all zero");
        (replacement ? draw_with_replacement : draw_without_replacement)(
            first, classes, units + row * per_row, count, result.data() + row * count);
      }
    });
  };
}

}  // namespace emu::ops
