// Comparisons, logic and selection.
#include "emulator/engine/number.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

template <unsigned kDomain, class Compare>
Work compare(const Tensor& self, const Scalar& other, const Tensor& out, Compare function) {
  return map<kDomain>(out, function, self, rounded(other, result_type({self, other})));
}

// On Atlas A2, > and >= compare in float64 where rounding would move the number noticeably.
template <class Compare>
Work compare_above(const Tensor& self, const Scalar& other, const Tensor& out, Compare function) {
  bool moves = std::abs(rounded(other, self.dtype).real() - other.real()) > 0x1p-23;
  if (!moves || other.dtype() != DType::Float64) return compare<kReal>(self, other, out, function);
  return map_in<kReal>(DType::Float64, {out}, function, self, other);
}

constexpr auto equal = [](auto x, auto y) { return x == y; };
constexpr auto unequal = [](auto x, auto y) { return x != y; };
constexpr auto less = [](auto x, auto y) { return x < y; };
constexpr auto at_most = [](auto x, auto y) { return x <= y; };
constexpr auto greater = [](auto x, auto y) { return x > y; };
constexpr auto at_least = [](auto x, auto y) { return x >= y; };

template <class T>
bool truth(T x) {
  return x != T(0);
}

template <class Function, class... Bytes>
void combine_bytes(uint8_t* out, int64_t count, Function function, Bytes... inputs) {
  parallel_for(count, 1, [=](int64_t begin, int64_t end) {
    vectorized([=] {
#pragma GCC ivdep
      for (int64_t i = begin; i < end; ++i) out[i] = function(inputs[i]...);
    });
  });
}

// Masks of one shape are combined byte by byte. Other bools are cheapest to test as floats.
template <class Function, class... Others>
Work logic(const Tensor& out, Function function, const Tensor& self, const Others&... others) {
  auto is_mask = [&](const Tensor& x) {
    bool is_shifted = x.data() != out.data() && std::abs(x.data() - out.data()) < out.bytes();
    return x.dtype == DType::Bool && x.shape == out.shape && x.is_contiguous() && !is_shifted;
  };
  if (is_mask(out) && is_mask(self) && (is_mask(others) && ...)) {
    return [=] {
      combine_bytes(out.data<uint8_t>(), out.numel(), function, self.data<uint8_t>(),
                    others.template data<uint8_t>()...);
    };
  }
  DType dtype = result_type({self, others...});
  return map_in<kAny>(dtype == DType::Bool ? DType::Float32 : dtype, {out}, function, self,
                      others...);
}

constexpr auto choose = [](auto condition, auto x, auto y) { return truth(condition) ? x : y; };

}  // namespace

Work EqTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kAny>(out, equal, self, other);
}
Work NeTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kAny>(out, unequal, self, other);
}
Work LtTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, less, self, other);
}
Work LeTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, at_most, self, other);
}
Work GtTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, greater, self, other);
}
Work GeTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return map<kReal>(out, at_least, self, other);
}

Work EqScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare<kAny>(self, other, out, equal);
}
Work NeScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare<kAny>(self, other, out, unequal);
}
Work LtScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare<kReal>(self, other, out, less);
}
Work LeScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare<kReal>(self, other, out, at_most);
}
Work GtScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare_above(self, other, out, greater);
}
Work GeScalar(const Tensor& self, const Scalar& other, const Tensor& out) {
  return compare_above(self, other, out, at_least);
}

Work LogicalAnd(const Tensor& self, const Tensor& other, const Tensor& out) {
  return logic(out, [](auto x, auto y) { return bool(truth(x) & truth(y)); }, self, other);
}
Work LogicalOr(const Tensor& self, const Tensor& other, const Tensor& out) {
  return logic(out, [](auto x, auto y) { return bool(truth(x) | truth(y)); }, self, other);
}
Work LogicalXor(const Tensor& self, const Tensor& other, const Tensor& out) {
  return logic(out, [](auto x, auto y) { return truth(x) != truth(y); }, self, other);
}
Work LogicalNot(const Tensor& self, const Tensor& out) {
  return logic(out, [](auto x) { return !truth(x); }, self);
}

Work SWhere(const Tensor& condition, const Tensor& self, const Tensor& other, const Tensor& out) {
  DType dtype = result_type({self, other});
  check_can_cast(dtype, out);
  return map_in<kAny>(dtype, {out}, choose, condition, self, other);
}

Work InplaceMaskedFillScalar(const Tensor& self, const Tensor& mask, const Scalar& value) {
  return map_in<kAny>(self.dtype, {self}, choose, mask, value.as(self.dtype), self);
}

Work IsFinite(const Tensor& self, const Tensor& out) {
  return map<kFloating>(out, [](auto x) { return std::abs(x) < INFINITY; }, self);
}

Work IsInf(const Tensor& x, const Tensor& out) {
  return map<kFloating>(out, [](auto value) { return std::abs(value) == INFINITY; }, x);
}

Work IsClose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan,
             const Tensor& out) {
  check_same_dtype(self, other);
  auto close = [](auto x, auto y, auto relative, auto absolute, auto nans_match) {
    auto error = std::abs(x - y);
    bool near = (error < INFINITY) & (error <= absolute + relative * std::abs(y));
    return bool((x == y) | near | (truth(nans_match) & (x != x) & (y != y)));
  };
  DType dtype = is_integral(self.dtype) ? DType::Float64 : self.dtype;
  return map_in<kFloating>(dtype, {out}, close, self, other, rtol, atol, double(equal_nan));
}

}  // namespace emu::ops
