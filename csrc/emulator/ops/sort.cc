// Sorting, searching and counting.
#include "emulator/engine/lines.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/order.h"

namespace emu::ops {
namespace {

// The first k of each line in sorted order.
Work leading(const Tensor& self, int64_t k, int64_t dim, bool descending, const Tensor& values_out,
             const Tensor& indices_out) {
  const int64_t length = self.size(dim);
  require(0 <= k && k <= length, "k is ", k, ", but the dim has ", length, " elements");
  check_shape(values_out, self.rank() ? self.shape.with(dim, k) : Ints());
  check_same_shape(values_out, indices_out);
  if (values_out.numel() == 0 || k == 0) return [] {};
  return typed<kReal>(self.dtype, [=](auto zero) {
    using T = decltype(zero);
    const T* x = read<T>(axis_last(self, dim));
    Written<T> values(axis_last(values_out, dim));
    Written<int64_t> indices(axis_last(indices_out, dim));
    parallel_for(self.numel() / length, 8 * length, [&](int64_t begin, int64_t end) {
      Sorter sorter;
      for (int64_t row = begin; row < end; ++row) {
        const T* line = x + row * length;
        const Ranked* order = sorter.first(k, line, length, descending);
        T* value = values.data() + row * k;
        int64_t* index = indices.data() + row * k;
        for (int64_t i = 0; i < k; ++i) index[i] = order[i].index, value[i] = line[index[i]];
      }
    });
  });
}

}  // namespace

Work Sort(const Tensor& self, bool /*stable*/, int64_t dim, bool descending, const Tensor& values,
          const Tensor& indices) {
  return leading(self, self.size(dim), dim, descending, values, indices);
}

Work Topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool /*sorted*/,
          const Tensor& values, const Tensor& indices) {
  check_same_dtype(self, values);
  return leading(self, k, dim, largest, values, indices);
}

Work SearchSorted(const Tensor& sequence, const Tensor& self, bool out_int32, bool right,
                  const Tensor& sorter, const Tensor& out) {
  check_dtype(out, out_int32 ? DType::Int32 : DType::Int64);
  check_same_shape(self, out);
  check_same_shape(sequence, sorter);
  const bool shared = sequence.rank() == 1;
  require(shared || (sequence.rank() == self.rank() &&
                     sequence.shape.slice(0, -1) == self.shape.slice(0, -1)),
          "shapes ", sequence.shape, " and ", self.shape, " differ before their last dim");
  const DType dtype = promote(sequence.dtype, self.dtype);
  return typed<kReal>(dtype, [=](auto zero) {
    using T = decltype(zero);
    const T* sorted = read<T>(rounded_to(sequence, dtype));
    const T* values = read<T>(rounded_to(self, dtype));
    const int64_t* order = read<int64_t>(sorter);
    const int64_t length = sequence.size(-1), per_row = shared ? self.numel() : self.size(-1);
    for (int64_t i = 0; order && i < sorter.numel(); ++i) {
      require(0 <= order[i] && order[i] < length, "the sorter's index ", order[i],
              " is out of range");
    }
    Written<int64_t> results(out);
    parallel_for(self.numel(), 16, [=, found = results.data()](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t row = shared ? 0 : i / per_row * length;
        auto is_before = [&](int64_t at) {
          const T bound = sorted[row + (order ? order[row + at] : at)];
          return right ? !(bound > values[i]) : !(bound >= values[i]);
        };
        int64_t low = 0;
        for (int64_t left = length; left > 0;) {
          const int64_t half = left / 2, beyond = is_before(low + half);
          low += beyond * (half + 1);
          left = beyond ? left - half - 1 : half;
        }
        found[i] = low;
      }
    });
  });
}

// The caller sizes `out` for the largest value.
Work Bincount(const Tensor& self, const Tensor& weights, int64_t min_length, const Tensor& out) {
  require(self.rank() == 1 && out.rank() == 1, "self and out must have one axis");
  check_same_shape(self, weights);
  const int64_t bins = out.numel();
  require(min_length <= bins && bins <= INT32_MAX, "out cannot have ", bins, " elements");
  return [=] {
    const int64_t* values = read<int64_t>(self);
    const double* weight = read<double>(weights);
    Written<double> totals(out);
    double* total = totals.data();
    std::fill_n(total, bins, 0.);
    for (int64_t i = 0, count = self.numel(); i < count; ++i) {
      require(0 <= values[i] && values[i] < bins, "the value ", values[i], " has no bin");
      total[values[i]] += weight ? weight[i] : 1;
    }
  };
}

}  // namespace emu::ops
