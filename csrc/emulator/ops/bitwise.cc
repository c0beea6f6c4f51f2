// Operations on the bits of integers.
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// The documents define no shift beyond a type's width; here the count wraps, as in hardware.
template <class Function>
Work shift(const Tensor& self, const Tensor& count, const Tensor& out, Function function) {
  double last_bit = 8 * size_of(promote(self.dtype, count.dtype)) - 1;
  return map<kInteger>(out, function, self, count, last_bit);
}

}  // namespace

Work BitwiseAndTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  if (promote(self.dtype, other.dtype) == DType::Bool) return LogicalAnd(self, other, out);
  return map<kInteger>(out, [](auto x, auto y) { return x & y; }, self, other);
}

Work BitwiseOrTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  if (promote(self.dtype, other.dtype) == DType::Bool) return LogicalOr(self, other, out);
  return map<kInteger>(out, [](auto x, auto y) { return x | y; }, self, other);
}

Work BitwiseXorTensor(const Tensor& self, const Tensor& other, const Tensor& out) {
  if (promote(self.dtype, other.dtype) == DType::Bool) return LogicalXor(self, other, out);
  return map<kInteger>(out, [](auto x, auto y) { return x ^ y; }, self, other);
}

Work BitwiseNot(const Tensor& self, const Tensor& out) {
  check_same_dtype(self, out);
  if (self.dtype == DType::Bool) return LogicalNot(self, out);
  return map<kInteger>(out, [](auto x) { return ~x; }, self);
}

Work LeftShift(const Tensor& self, const Tensor& count, const Tensor& out) {
  return shift(self, count, out,
               [](auto x, auto by, auto last) { return int64_t(uint64_t(x) << (by & last)); });
}

Work RightShift(const Tensor& input, const Tensor& count, const Tensor& out) {
  if (promote(input.dtype, count.dtype) == DType::UInt64) {
    return shift(input, count, out,
                 [](auto x, auto by, auto last) { return int64_t(uint64_t(x) >> (by & last)); });
  }
  return shift(input, count, out, [](auto x, auto by, auto last) { return x >> (by & last); });
}

}  // namespace emu::ops
