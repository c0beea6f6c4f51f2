// Pointwise operators: state the arithmetic of one element, and the engine does the rest.
//
//   return map<kAny>(out, [](auto x, auto y, auto a) { return x + a * y; }, self, other, alpha);
#pragma once

#include <array>
#include <tuple>

#include "emulator/engine/checks.h"
#include "emulator/engine/compute.h"
#include "emulator/engine/vector.h"

namespace emu {

// An input of a pointwise operator: a tensor, which is broadcast, or a host number.
struct Source {
  Source(const Tensor& values) : tensor(values) {}
  Source(const Scalar& value) : scalar(value) {}
  Source(double value) : scalar(value) {}
  Tensor tensor;
  Scalar scalar;
};

// The dtype that an operator on these computes in: tensors promote each other, and a host number
// counts only where it is of a higher kind. A number passed by value does not count at all.
DType result_type(std::initializer_list<Source> sources);

namespace detail {

using BlockKernel = void (*)(const char* const* inputs, char* const* outputs, int64_t count);

struct Pointwise {
  BlockKernel kernel;
  DType input_type;
  DType output_type;
  unsigned numbers;  // A bit for each input of which the kernel reads only the first element.
};

Work plan_pointwise(Pointwise op, Tensors outputs, std::initializer_list<Source> sources);

template <class T>
struct Results {
  using Element = T;
  static constexpr size_t kCount = 1;
  template <size_t>
  static T get(const T& value) {
    return value;
  }
};
template <class T, size_t N>
struct Results<std::array<T, N>> {
  using Element = T;
  static constexpr size_t kCount = N;
  template <size_t I>
  static T get(const std::array<T, N>& values) {
    return values[I];
  }
};

template <class... Inputs>
constexpr unsigned number_bits() {
  unsigned bits = 0, bit = 1;
  ((bits |= std::is_convertible_v<Inputs, Scalar> ? bit : 0, bit *= 2), ...);
  return bits;
}

template <class T, unsigned kNumbers, class Function, size_t... In, size_t... Out>
Pointwise compile(const Function& function, std::index_sequence<In...>,
                  std::index_sequence<Out...>) {
  using Result = Results<decltype(function((void(In), T())...))>;
  using R = typename Result::Element;
  static_assert(kDTypeOf<R> != DType::Undefined, "return the compute type, its real type or bool");
  static_assert(std::is_empty_v<Function>, "pass numbers as inputs instead of capturing them");
  static const Function stateless = function;
  BlockKernel kernel = [](const char* const* inputs, char* const* outputs, int64_t count) {
    using Stored = std::conditional_t<std::is_same_v<R, bool>, uint8_t, R>;
    std::array<const T*, sizeof...(In)> in = {reinterpret_cast<const T*>(inputs[In])...};
    std::array<Stored*, sizeof...(Out)> out = {reinterpret_cast<Stored*>(outputs[Out])...};
    vectorized_for<T>([=] {
      const std::array<T, sizeof...(In)> numbers = {kNumbers >> In & 1 ? *in[In] : T()...};
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) {
        auto values = stateless((kNumbers >> In & 1 ? numbers[In] : in[In][i])...);
        ((out[Out][i] = Result::template get<Out>(values)), ...);
      }
    });
  };
  return {kernel, kDTypeOf<T>, kDTypeOf<R>, kNumbers};
}

}  // namespace detail

// As `map`, but computes in `dtype`, and converts to any dtype that the outputs have. For several
// outputs, `function` returns a std::array; absent outputs are skipped.
template <unsigned kDomain, class Function, class... Inputs>
Work map_in(DType dtype, Tensors outputs, Function function, const Inputs&... inputs) {
  detail::Pointwise op = with_compute_type<kDomain>(dtype, [&](auto zero) {
    using T = decltype(zero);
    constexpr size_t kOutputs =
        detail::Results<decltype(function((void(inputs), zero)...))>::kCount;
    return detail::compile<T, detail::number_bits<Inputs...>()>(
        function, std::index_sequence_for<Inputs...>(), std::make_index_sequence<kOutputs>());
  });
  return detail::plan_pointwise(op, std::move(outputs), {inputs...});
}

// out = function(inputs...), element by element. Checks that `out` has the inputs' broadcast
// shape, and a dtype that the result can be cast to. `function` captures nothing.
template <unsigned kDomain, class Function, class... Inputs>
Work map(const Tensor& out, Function function, const Inputs&... inputs) {
  auto counted = [](const auto& input) {
    return std::is_arithmetic_v<std::decay_t<decltype(input)>> ? Source(Scalar()) : Source(input);
  };
  DType dtype = result_type({counted(inputs)...});
  with_compute_type<kDomain>(dtype, [&](auto zero) {
    DType result = kDTypeOf<decltype(function((void(inputs), zero)...))>;
    check_can_cast(result == DType::Int64 && dtype == DType::Bool ? dtype : result, out);
  });
  return map_in<kDomain>(dtype, {out}, function, inputs...);
}

// out = function(x, y) in complex64, which `map` would widen. The function works on floats, so it
// vectorises: it takes two real inputs or the four parts of complex ones, and returns two parts.
template <class Function>
Work map_parts(const Tensor& out, Function function, const Tensor& x, const Tensor& y) {
  constexpr bool kFromReals = std::is_invocable_v<Function, float, float>;
  static_assert(std::is_empty_v<Function>, "the first call's captures would serve every call");
  static const Function stateless = function;
  detail::BlockKernel kernel = [](const char* const* inputs, char* const* outputs, int64_t count) {
    const float* a = reinterpret_cast<const float*>(inputs[0]);
    const float* b = reinterpret_cast<const float*>(inputs[1]);
    vectorized([=, to = reinterpret_cast<float*>(outputs[0])] {
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) {
        std::array<float, 2> parts;
        if constexpr (kFromReals) {
          parts = stateless(a[i], b[i]);
        } else {
          parts = stateless(a[2 * i], a[2 * i + 1], b[2 * i], b[2 * i + 1]);
        }
        to[2 * i] = parts[0], to[2 * i + 1] = parts[1];
      }
    });
  };
  DType input = kFromReals ? DType::Float32 : DType::Complex64;
  return detail::plan_pointwise({kernel, input, DType::Complex64, 0}, {out}, {x, y});
}

// For use inside Work: these run at once, on any views. copy broadcasts and converts.
void copy(const Tensor& to, const Tensor& from);
void fill(const Tensor& to, const Scalar& value);

}  // namespace emu
