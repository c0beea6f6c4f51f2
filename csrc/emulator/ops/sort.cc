// Sorting and searching.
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

}  // namespace emu::ops
