// Sums, products and extremes over axes.
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {

// The input is converted to `dtype` before it is summed.
Work ReduceSum(const Tensor& self, const Ints& dims, bool keep_dims, DType dtype,
               const Tensor& out) {
  check_dtype(out, dtype);
  Ints axes = check_reduction(self, dims, keep_dims, out);
  return typed<kAny>(dtype, [=](auto zero) {
    using T = decltype(zero);
    Written<Accumulator<T>> totals(out);
    reduce<T>(self, axes, totals.data(), Accumulator<T>(0), [](T x) { return x; }, std::plus<>());
  });
}

}  // namespace emu::ops
