// Operators over lists of tensors. Only the floating types are emulated.
#include <numeric>

#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// The documents allow 50 tensors a list, but op-plugin keeps all the lists of a launch to this
// many together, not counting a result that is the first input. The stricter rule is the safe one.
constexpr size_t kMostTensors = 48;
constexpr size_t kMostUnscaled = 256;

void check_list(const Tensors& list, size_t longest) {
  require(!list.empty() && list.size() <= longest, "a list has ", list.size(),
          " tensors, where 1 to ", longest, " are allowed");
  require(kFloats.has(list[0].dtype), "a list of ", list[0].dtype, " is not supported");
  for (const Tensor& x : list) check_same_dtype(list[0], x);
}

// Work that runs plan(i) for each tensor of `out`.
template <class Plan>
Work each(const Tensors& out, std::initializer_list<const Tensors*> inputs, Plan plan) {
  const Tensors& first = **inputs.begin();
  bool in_place = std::equal(out.begin(), out.end(), first.begin(), first.end(),
                             [](const Tensor& a, const Tensor& b) { return a.data() == b.data(); });
  check_list(out, kMostTensors / (inputs.size() + !in_place));
  std::vector<Work> works;
  for (size_t i = 0; i < out.size(); ++i) {
    for (const Tensors* list : inputs) {
      require(list->size() == out.size(), "the lists differ in length");
      check_same_dtype(out[i], (*list)[i]);
      check_same_shape(first[i], (*list)[i]);
    }
    works.push_back(plan(i));
  }
  return [works = std::move(works)] {
    for (const Work& work : works) work();
  };
}

// A number that is on the device has the lists' dtype, or float32 for bfloat16.
Tensor number_for(const Tensors& lists, const Tensor& x) {
  require(x.numel() == 1, "the scalar has shape ", x.shape);
  if (lists.empty()) return x;
  check_dtype(x, lists[0].dtype == DType::BFloat16 ? DType::Float32 : lists[0].dtype);
  return x.view({});
}

const Scalar& number_for(const Tensors&, const Scalar& x) {
  require(is_floating(x.dtype()), "floating lists need a floating scalar, not ", x.dtype());
  return x;
}

template <class Function, class... Lists>
Work map_lists(const Tensors& out, Function function, const Lists&... lists) {
  return each(out, {&lists...}, [&](size_t i) {
    return map_in<kFloat>(DType::Float32, {out[i]}, function, lists[i]...);
  });
}

// The number is the function's first argument.
template <class Function, class Number, class... Lists>
Work map_with(const Tensors& out, Function function, const Number& given, const Lists&... lists) {
  auto number = number_for(out, given);
  return each(out, {&lists...}, [&](size_t i) {
    return map_in<kFloat>(DType::Float32, {out[i]}, function, number, lists[i]...);
  });
}

constexpr auto plus = [](float a, float x) { return x + a; };
constexpr auto times = [](float a, float x) { return x * a; };
constexpr auto plus_multiple = [](float a, float x, float y) { return x + a * y; };
constexpr auto plus_quotient = [](float a, float x, float y, float z) { return x + y / z * a; };

// The sum of term(element), in lanes so that it vectorises, and in blocks to keep it accurate.
template <class Term>
double total(const Tensor& x, Term term) {
  constexpr int64_t kLanes = 32, kRun = 8192;
  ScratchScope scope;
  const float* values = read<float>(x);
  std::vector<double> sums((x.numel() + kRun - 1) / kRun);
  parallel_for(sums.size(), kRun, [&](int64_t first, int64_t last) {
    for (int64_t run = first; run < last; ++run) {
      const float* in = values + run * kRun;
      int64_t count = std::min(kRun, x.numel() - run * kRun);
      sums[run] = vectorized([=] {
        float lanes[kLanes] = {};
        int64_t at = 0;
        for (; at + kLanes <= count; at += kLanes) {
          for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(in[at + lane]);
        }
        double sum = std::accumulate(lanes, lanes + kLanes, 0.0);
        for (; at < count; ++at) sum += term(in[at]);
        return sum;
      });
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Work ForeachAddScalar(const Tensors& x, const Tensor& scalar, const Tensors& out) {
  return map_with(out, plus, scalar, x);
}

Work ForeachAddScalarV2(const Tensors& x, const Scalar& scalar, const Tensors& out) {
  return map_with(out, plus, scalar, x);
}

Work ForeachMulScalar(const Tensors& x, const Tensor& scalar, const Tensors& out) {
  return map_with(out, times, scalar, x);
}

Work ForeachMulScalarV2(const Tensors& x, const Scalar& scalar, const Tensors& out) {
  return map_with(out, times, scalar, x);
}

Work ForeachAddList(const Tensors& x1, const Tensors& x2, const Tensor& alpha, const Tensors& out) {
  return map_with(out, plus_multiple, alpha, x1, x2);
}

Work ForeachAddListV2(const Tensors& x1, const Tensors& x2, const Scalar& alpha,
                      const Tensors& out) {
  return map_with(out, plus_multiple, alpha, x1, x2);
}

Work ForeachAddcmulScalarV2(const Tensors& x1, const Tensors& x2, const Tensors& x3,
                            const Scalar& scalar, const Tensors& out) {
  auto plus_product = [](float a, float x, float y, float z) { return x + y * z * a; };
  return map_with(out, plus_product, scalar, x1, x2, x3);
}

Work ForeachAddcdivScalar(const Tensors& x1, const Tensors& x2, const Tensors& x3,
                          const Tensor& scalar, const Tensors& out) {
  return map_with(out, plus_quotient, scalar, x1, x2, x3);
}

Work ForeachAddcdivScalarList(const Tensors& x1, const Tensors& x2, const Tensors& x3,
                              const Tensor& scalars, const Tensors& out) {
  check_shape(scalars, {int64_t(x1.size())});
  return each(out, {&x1, &x2, &x3}, [&](size_t i) {
    check_same_dtype(x1[i], scalars);
    return map_in<kFloat>(DType::Float32, {out[i]}, plus_quotient, scalars.select(0, i), x1[i],
                          x2[i], x3[i]);
  });
}

Work ForeachLerpScalar(const Tensors& x1, const Tensors& x2, const Scalar& weight,
                       const Tensors& out) {
  auto between = [](float w, float x, float y) { return x + w * (y - x); };
  return map_with(out, between, weight, x1, x2);
}

Work ForeachMulList(const Tensors& x1, const Tensors& x2, const Tensors& out) {
  return map_lists(out, times, x1, x2);
}

Work ForeachDivList(const Tensors& x1, const Tensors& x2, const Tensors& out) {
  return map_lists(out, [](float x, float y) { return x / y; }, x1, x2);
}

Work ForeachMaximumList(const Tensors& x1, const Tensors& x2, const Tensors& out) {
  return map_lists(out, [](float x, float y) { return (x > y) | (x != x) ? x : y; }, x1, x2);
}

Work ForeachSqrt(const Tensors& x, const Tensors& out) {
  return map_lists(out, [](float value) { return std::sqrt(value); }, x);
}

Work ForeachAbs(const Tensors& x, const Tensors& out) {
  return map_lists(out, [](float value) { return std::abs(value); }, x);
}

// Converting between dtypes came only with CANN 9.1.
Work ForeachCopy(const Tensors& x, const Tensors& out) {
  return each(out, {&x}, [&](size_t i) -> Work {
    check_shape(out[i], x[i].shape);
    return [to = out[i], from = x[i]] { copy(to, from); };
  });
}

Work ForeachZeroInplace(const Tensors& x) {
  return each(x, {&x}, [&](size_t i) -> Work { return [to = x[i]] { fill(to, 0); }; });
}

Work ForeachNorm(const Tensors& x, const Scalar& scalar, const Tensors& out) {
  require(scalar.real() == 2, "only the Euclidean norm is emulated");
  return each(out, {&x}, [&](size_t i) -> Work {
    require(out[i].numel() == 1, "a norm has one element, not shape ", out[i].shape);
    return [to = out[i], from = x[i]] {
      fill(to, std::sqrt(total(from, [](float value) { return value * value; })));
    };
  });
}

Work ForeachNonFiniteCheckAndUnscale(const Tensors& scaledGrads, const Tensor& foundInf,
                                     const Tensor& invScale) {
  check_list(scaledGrads, kMostUnscaled);
  require(foundInf.numel() == 1 && invScale.numel() == 1, "foundInf and invScale are single");
  std::vector<Work> unscale;
  for (const Tensor& x : scaledGrads) {
    require(x.numel() > 0, "scaledGrads may not hold an empty tensor");
    unscale.push_back(map_in<kFloat>(DType::Float32, {x}, times, invScale.view({}), x));
  }
  return [=] {
    for (size_t i = 0; i < unscale.size(); ++i) {
      if (total(scaledGrads[i], [](float value) { return value * 0; }) != 0) fill(foundInf, 1);
      unscale[i]();
    }
  };
}

}  // namespace emu::ops
