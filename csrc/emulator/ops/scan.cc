// Running sums, products and extremes along an axis.
#include "emulator/engine/lines.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

template <class Combine>
Work scan(const Tensor& self, int64_t dim, int identity, bool exclusive, bool reverse,
          const Tensor& out) {
  check_same_shape(self, out);
  const Lines lines(self, dim);
  return typed<kAny>(out.dtype, [=](auto zero) {
    using T = decltype(zero);
    using Total = Accumulator<T>;
    const T* values = read<T>(rounded_to(self, out.dtype));
    Written<T> results(out);
    const int64_t length = lines.length, inner = lines.inner, step = reverse ? -inner : inner;
    lines.for_each_run([=, all = results.data()](int64_t o, int64_t first, int64_t width) {
      const int64_t start = (o * length + (reverse ? length - 1 : 0)) * inner + first;
      auto advance = [=](Total& total, int64_t at) {
        Total next = Combine()(total, Total(values[at]));
        all[at] = T(exclusive ? total : next);
        total = next;
      };
      if (width == 1) {
        Total total(identity);
        for (int64_t k = 0; k < length; ++k) advance(total, start + k * step);
        return;
      }
      vectorized_for<T>([=] {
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

}  // namespace

Work Cumsum(const Tensor& self, int64_t dim, DType dtype, const Tensor& out) {
  check_dtype(out, dtype);
  return scan<std::plus<>>(self, dim, 0, false, false, out);
}

Work CumsumV2(const Tensor& self, int64_t dim, bool exclusive, bool reverse, const Tensor& out) {
  check_same_dtype(self, out);
  return scan<std::plus<>>(self, dim, 0, exclusive, reverse, out);
}

}  // namespace emu::ops
