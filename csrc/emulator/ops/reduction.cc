// Sums, products and extremes over axes.
#include "emulator/engine/lines.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

constexpr auto same = [](auto x) { return x; };

// NaN wins, as in PyTorch.
template <bool kLargest>
struct Extreme {
  template <class T>
  static bool beats(T x, T best) {
    return (kLargest ? x > best : x < best) | ((x != x) & (best == best));
  }
  template <class T>
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    if (Limits::has_infinity) return kLargest ? -Limits::infinity() : Limits::infinity();
    return kLargest ? Limits::lowest() : Limits::max();
  }
  template <class T>
  T operator()(T a, T b) const {
    return ((kLargest ? a > b : a < b) | (a != a)) ? a : b;
  }
};

// CANN fills the result of an empty input from a list of real dtypes.
void check_fillable(const Tensor& self, const Tensor& out) {
  require(self.numel() > 0 || !is_complex(out.dtype), "an empty input has no complex result");
}

// The sum in `dtype`, divided by the number of terms for a mean.
Work total(const Tensor& self, const Ints& axes, DType dtype, bool mean, const Tensor& out) {
  check_fillable(self, out);
  return typed<kAny>(dtype, [=](auto zero) {
    using T = decltype(zero);
    if (mean && self.numel() == 0) return fill(out, NAN);
    Written<Accumulator<T>> totals(out);
    Accumulator<T>* sums = totals.data();
    reduce<T>(rounded_to(self, dtype), axes, sums, Accumulator<T>(0), same, std::plus<>());
    if (!mean) return;
    const int64_t count = out.numel();
    const std::conditional_t<std::is_integral_v<T>, int64_t, double> terms = self.numel() / count;
    for (int64_t i = 0; i < count; ++i) sums[i] /= terms;
  });
}

template <bool kLargest>
Work extreme(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  check_same_dtype(self, out);
  Ints axes = check_reduction(self, dims, keep_dims, out);
  for (int64_t dim : dims) require(self.size(dim) > 0, "dim ", dim, " is empty");
  if (self.numel() == 0) return [] {};
  return typed<kReal>(self.dtype, [=](auto zero) {
    using T = decltype(zero);
    Written<T> best(out);
    reduce<T>(self, axes, best.data(), Extreme<kLargest>::template identity<T>(), same,
              Extreme<kLargest>());
  });
}

// The first position of the extreme in one contiguous line.
template <bool kLargest, class T>
int64_t find_extreme(const T* x, int64_t length) {
  using Order = Extreme<kLargest>;
  T best = x[0];
  int64_t block = 0;
  for (int64_t at = 0; at < length; at += kBlock / 4) {
    T found = fold(x + at, std::min(kBlock / 4, length - at), x[at], same, Order());
    if (Order::beats(found, best)) best = found, block = at;
  }
  while (Order::beats(best, x[block])) ++block;
  return block;
}

template <bool kLargest, class T>
void find_extremes(const Lines& lines, const T* values, int64_t* all) {
  const int64_t length = lines.length, inner = lines.inner;
  lines.for_each_run([=](int64_t o, int64_t first, int64_t width) {
    const T* x = values + o * length * inner + first;
    int64_t* found = all + o * inner + first;
    vectorized_for<T>([=] {
      if (inner == 1) return void(*found = find_extreme<kLargest>(x, length));
      T best[Lines::kRun];
      std::copy_n(x, width, best);
      std::fill_n(found, width, 0);
      for (int64_t k = 1; k < length; ++k) {
#pragma GCC ivdep
        for (int64_t i = 0; i < width; ++i) {
          T value = x[k * inner + i];
          bool wins = Extreme<kLargest>::beats(value, best[i]);
          found[i] = wins ? k : found[i];
          best[i] = wins ? value : best[i];
        }
      }
    });
  });
}

template <bool kLargest>
Work arg_extreme(const Tensor& self, int64_t dim, bool keep_dim, const Tensor& out) {
  check_reduction(self, {dim}, keep_dim, out);
  const Lines lines(self, dim);
  require(lines.length > 0, "dim ", dim, " is empty");
  require(lines.length <= INT32_MAX, "the chip's int32 positions would overflow");
  return typed<kReal>(self.dtype, [=](auto zero) {
    using T = decltype(zero);
    Written<int64_t> positions(out);
    if (out.numel() == 0) return;
    // Small types are widened before they are compared, so take a slab at a time.
    constexpr int64_t kSlab = 1 << 24;
    const Tensor x = dense(self, self.dtype).view({-1, lines.length, lines.inner});
    const int64_t step = std::max<int64_t>(1, kSlab / (lines.length * lines.inner));
    for (int64_t at = 0; at < x.size(0); at += step) {
      ScratchScope scope;
      const Tensor slab = x.narrow(0, at, std::min(step, x.size(0) - at));
      find_extremes<kLargest>(Lines(slab, 1), read<T>(slab), positions.data() + at * lines.inner);
    }
  });
}

template <class Combine>
Work truth(const Tensor& self, const Ints& dims, bool keep_dims, bool identity, const Tensor& out) {
  Ints axes = check_reduction(self, dims, keep_dims, out);
  return [=] {
    Written<bool> result(out);
    Tensor bytes = (self.dtype == DType::Bool ? self : dense(self, DType::Bool));
    reduce<bool>(
        bytes, axes, reinterpret_cast<uint8_t*>(result.data()), uint8_t(identity),
        [](const bool& x) { return reinterpret_cast<const uint8_t&>(x); }, Combine());
  };
}

}  // namespace

Work ReduceSum(const Tensor& self, const Ints& dims, bool keep_dims, DType dtype,
               const Tensor& out) {
  check_dtype(out, dtype);
  return total(self, check_reduction(self, dims, keep_dims, out), dtype, false, out);
}

Work Mean(const Tensor& self, const Ints& dims, bool keep_dims, DType dtype, const Tensor& out) {
  require(kind_of(self.dtype) <= kind_of(dtype), self.dtype, " cannot be cast to ", dtype);
  check_can_cast(dtype, out);
  return total(self, check_reduction(self, dims, keep_dims, out), dtype, true, out);
}

Work ProdDim(const Tensor& self, int64_t dim, bool keep_dim, DType dtype, const Tensor& out) {
  check_dtype(out, dtype);
  check_fillable(self, out);
  Ints axes = check_reduction(self, {dim}, keep_dim, out);
  return typed<kAny>(dtype, [=](auto zero) {
    using T = decltype(zero);
    Written<Accumulator<T>> products(out);
    reduce<T>(rounded_to(self, dtype), axes, products.data(), Accumulator<T>(1), same,
              std::multiplies<>());
  });
}

Work LogSumExp(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  Ints axes = check_reduction(self, dims, keep_dims, out);
  return [=] {
    Tensor peaks = scratch(reduced_shape(self.shape, axes, true), DType::Float32);
    Tensor terms = scratch(self.shape, DType::Float32);
    float* peak = peaks.data<float>();
    reduce<float>(self, axes, peak, -INFINITY, same, Extreme<true>());
    std::replace_if(peak, peak + peaks.numel(), [](float x) { return std::isinf(x); }, 0.f);
    map<kFloat>(terms, [](float x, float shift) { return std::exp(x - shift); }, self, peaks)();
    Written<double> results(out);
    double* sums = results.data();
    reduce<float>(terms, axes, sums, 0., same, std::plus<>());
    for (int64_t i = 0; i < peaks.numel(); ++i) sums[i] = std::log(sums[i]) + peak[i];
  };
}

// The A2's kernel has only these orders.
Work LinalgVectorNorm(const Tensor& self, const Scalar& ord, const Ints& dims, bool keep_dims,
                      DType dtype, const Tensor& out) {
  check_dtype(out, dtype);
  Ints axes = check_reduction(self, dims, keep_dims, out);
  const double p = ord.real();
  require(p == 0 || p == 1 || p == 2 || p == 3 || std::isinf(p), "ord cannot be ", p);
  return [=] {
    constexpr auto size = [](float x) { return std::abs(x); };
    if (std::isinf(p)) {
      Written<float> best(out);
      if (p > 0) return reduce<float>(self, axes, best.data(), 0.f, size, Extreme<true>());
      return reduce<float>(self, axes, best.data(), INFINITY, size, Extreme<false>());
    }
    Written<double> results(out);
    double* sums = results.data();
    if (p == 2) {
      reduce<float>(self, axes, sums, 0., [](float x) { return x * x; }, std::plus<>());
    } else {
      auto power = [order = float(p)](float x) {
        const float size = std::abs(x), cube = size * size * size, counted = x != 0 ? 1.f : 0.f;
        return order == 1 ? size : order == 3 ? cube : counted;
      };
      reduce<float>(self, axes, sums, 0., power, std::plus<>());
    }
    for (int64_t i = 0, count = p > 1 ? out.numel() : 0; i < count; ++i) {
      sums[i] = p == 2 ? std::sqrt(sums[i]) : std::cbrt(sums[i]);
    }
  };
}

Work Amax(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  return extreme<true>(self, dims, keep_dims, out);
}

Work Amin(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  return extreme<false>(self, dims, keep_dims, out);
}

Work ArgMax(const Tensor& self, int64_t dim, bool keep_dim, const Tensor& out) {
  return arg_extreme<true>(self, dim, keep_dim, out);
}

Work ArgMin(const Tensor& self, int64_t dim, bool keep_dim, const Tensor& out) {
  return arg_extreme<false>(self, dim, keep_dim, out);
}

Work All(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  return truth<std::bit_and<uint8_t>>(self, dims, keep_dims, true, out);
}

Work Any(const Tensor& self, const Ints& dims, bool keep_dims, const Tensor& out) {
  return truth<std::bit_or<uint8_t>>(self, dims, keep_dims, false, out);
}

}  // namespace emu::ops
