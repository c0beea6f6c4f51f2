// Operators that make a tensor from numbers alone.
#include <cmath>

#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// out[i] = element(i), converted to out's dtype.
template <class Element>
void generate(const Tensor& out, Element element) {
  Written<decltype(element(0))> result(out);
  parallel_for(out.numel(), 1, [=, to = result.data()](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) to[i] = element(i);
  });
}

template <class T>
int64_t range_size(T start, T end, T step) {
  require(step > 0 ? start <= end : step < 0 && start >= end, "no range goes from ", start, " to ",
          end, " in steps of ", step);
  if constexpr (std::is_integral_v<T>) {
    return (end - start) / step + ((end - start) % step != 0);
  } else {
    return std::ceil((double(end) - double(start)) / double(step));
  }
}

}  // namespace

// The numbers are rounded to the type that `out` is computed in before they are counted.
Work Arange(const Scalar& start, const Scalar& end, const Scalar& step, const Tensor& out) {
  return with_compute_type<kReal>(out.dtype, [&](auto zero) -> Work {
    using T = decltype(zero);
    T first = value_as<T>(start), stride = value_as<T>(step);
    check_shape(out, {range_size(first, value_as<T>(end), stride)});
    return [=] { generate(out, [=](int64_t i) { return first + T(i) * stride; }); };
  });
}

// Each half counts from its own end, so both ends are exact.
Work Linspace(const Scalar& start, const Scalar& end, int64_t steps, const Tensor& out) {
  require(steps >= 0 && out.numel() == steps, "out has shape ", out.shape, " for ", steps,
          " steps");
  return typed<kFloating>(out.dtype, [=](auto zero) {
    using T = decltype(zero);
    T first = value_as<T>(start), last = value_as<T>(end);
    T step = steps > 1 ? (last - first) / T(steps - 1) : 0;
    generate(out, [=](int64_t i) {
      return i < steps / 2 || i == 0 ? first + step * T(i) : last - step * T(steps - 1 - i);
    });
  });
}

}  // namespace emu::ops
