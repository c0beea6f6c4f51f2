// Running sums, products and extremes along an axis.
#include "emulator/engine/lines.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

template <unsigned kDomain, class Combine>
Work scan(const Tensor& self, int64_t dim, int identity, bool exclusive, bool reverse,
          const Tensor& out) {
  check_same_shape(self, out);
  const Lines lines(self, dim);
  return typed<kDomain>(out.dtype, [=](auto zero) {
    using T = decltype(zero);
    using Total = Accumulator<T>;
    const T* values = read<T>(rounded_to(self, out.dtype));
    Written<T> results(out);
    const int64_t length = lines.length, inner = lines.inner, step = reverse ? -inner : inner;
    auto advance = [=, all = results.data()](Total& total, int64_t at) {
      Total next = Combine()(total, Total(values[at]));
      all[at] = T(exclusive ? total : next);
      total = next;
    };
    const int64_t head = reverse ? (length - 1) * inner : 0;
    if (inner == 1) {
      // Each step waits for the one before it, so several rows take turns.
      return parallel_for(lines.outer, length, [=](int64_t row, int64_t end) {
        auto scan_rows = [&](auto count) {
          constexpr int kRows = count;
          Total totals[kRows];
          std::fill_n(totals, kRows, Total(identity));
          for (int64_t k = 0, at = row * length + head; k < length; ++k, at += step) {
#pragma GCC unroll 4
            for (int i = 0; i < kRows; ++i) advance(totals[i], at + i * length);
          }
        };
        for (; row + 4 <= end; row += 4) scan_rows(std::integral_constant<int, 4>());
        for (; row < end; ++row) scan_rows(std::integral_constant<int, 1>());
      });
    }
    lines.for_each_run([=](int64_t o, int64_t first, int64_t width) {
      vectorized_for<T>([=, start = o * length * inner + head + first] {
        Total totals[Lines::kRun];
        std::fill_n(totals, width, Total(identity));
        for (int64_t k = 0; k < length; ++k) {
#pragma GCC ivdep
          for (int64_t i = 0; i < width; ++i) advance(totals[i], start + k * step + i);
        }
      });
    });
  });
}

// As in PyTorch, NaN wins and a tie goes to the later element.
template <bool kLargest>
Work running_extreme(const Tensor& self, int64_t dim, const Tensor& values_out,
                     const Tensor& indices_out) {
  require(self.rank() > 0, "self must have an axis");
  check_same_shape(self, values_out, indices_out);
  const Lines lines(self, dim);
  if (self.numel() == 0) return [] {};
  return typed<kReal>(self.dtype, [=](auto zero) {
    using T = decltype(zero);
    const T* x = read<T>(self);
    Written<T> values(values_out);
    Written<int64_t> indices(indices_out);
    const int64_t length = lines.length, inner = lines.inner;
    lines.for_each_run(
        [=, best = values.data(), found = indices.data()](int64_t o, int64_t first, int64_t width) {
          for (int64_t k = 0, start = o * length * inner + first; k < length; ++k, start += inner) {
            for (int64_t at = start, last = k ? at - inner : at; at < start + width; ++at, ++last) {
              const T value = x[at], so_far = k ? best[last] : value;
              const bool wins = value != value || (kLargest ? value >= so_far : value <= so_far);
              best[at] = wins ? value : so_far;
              found[at] = wins ? k : found[last];
            }
          }
        });
  });
}

}  // namespace

Work CumsumV2(const Tensor& self, int64_t dim, bool exclusive, bool reverse, const Tensor& out) {
  check_same_dtype(self, out);
  return scan<kAny, std::plus<>>(self, dim, 0, exclusive, reverse, out);
}

Work Cumprod(const Tensor& input, const Scalar& dim, DType dtype, const Tensor& out) {
  if (dtype != DType::Undefined) check_dtype(out, dtype);
  return scan<kReal, std::multiplies<>>(input, dim.integer(), 1, false, false, out);
}

Work Cummax(const Tensor& self, int64_t dim, const Tensor& values, const Tensor& indices) {
  return running_extreme<true>(self, dim, values, indices);
}

Work Cummin(const Tensor& self, int64_t dim, const Tensor& values, const Tensor& indices) {
  return running_extreme<false>(self, dim, values, indices);
}

}  // namespace emu::ops
