// Comparisons and logic of two tensors, element by element and as a whole.
#include "kernels/common/arithmetic.h"
#include "kernels/common/broadcast.h"

namespace npu {
namespace {

void equal(const Tensor& x, const Tensor& y, Output out) { aclnn::EqTensor(x, y, out); }

void not_equal(const Tensor& x, const Tensor& y, Output out) { aclnn::NeTensor(x, y, out); }

void both(const Tensor& x, const Tensor& y, Output out) { aclnn::LogicalAnd(x, y, out); }

void either(const Tensor& x, const Tensor& y, Output out) { aclnn::LogicalOr(x, y, out); }

void only_one(const Tensor& x, const Tensor& y, Output out) { aclnn::LogicalXor(x, y, out); }

// Complex numbers are ordered by their real parts first, and not at all if a part is NaN.
template <bool kStrict>
void less(const Tensor& x, const Tensor& y, Output out) {
  auto compare = [](const Tensor& a, const Tensor& b, const Out& to) {
    return kStrict ? aclnn::LtTensor(a, b, to) : aclnn::LeTensor(a, b, to);
  };
  DType dtype = promote(x.dtype, y.dtype);
  if (!is_complex(dtype)) return void(compare(x, y, out));
  Tensor a = cast(x, dtype), b = cast(y, dtype);
  Tensor by_real = (real_part(a) < real_part(b)) & (a == a) & (b == b);
  Tensor by_imag = (real_part(a) == real_part(b)) & compare(imag_part(a), imag_part(b), {});
  aclnn::LogicalOr(by_real, by_imag, out);
}

template <bool kStrict>
void greater(const Tensor& x, const Tensor& y, Output out) {
  less<kStrict>(y, x, out);
}

// In x.equal_(x), Paddle has already relabelled the second operand as the bool result.
template <void (*kernel)(const Tensor&, const Tensor&, Output)>
void predicate(const Tensor& x, const Tensor& y, Output out) {
  kernel(x, out.aliases(y) && y.dtype != x.dtype && y.address() == x.address() ? x : y, out);
}

// The legacy op, whose axis places the operand of lower rank.
template <void (*kernel)(const Tensor&, const Tensor&, Output)>
void raw(const Tensor& x, const Tensor& y, int64_t axis, Output out) {
  predicate<kernel>(aligned(x, y, axis), aligned(y, x, axis), out.retype(DType::Bool));
}

Tensor all_of(const Tensor& flags) {
  if (flags.numel() == 0) return full({}, true, DType::Bool);
  return aclnn::All(flags.reshape({flags.numel()}), {0}, false, empty({}, DType::Bool));
}

Tensor close(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan) {
  require(x.shape == y.shape, "the shapes ", x.shape, " and ", y.shape, " differ");
  Ints flat = {x.numel()};
  return aclnn::IsClose(x.reshape(flat), y.reshape(flat), rtol, atol, equal_nan,
                        empty(flat, DType::Bool));
}

void equal_all(const Tensor& x, const Tensor& y, Output out) {
  out.retype(DType::Bool);
  if (x.shape != y.shape) return void(fill(out.alloc(), false));
  out.assign(all_of(x.reshape({x.numel()}) == y.reshape({x.numel()})));
}

void allclose(const Tensor& x, const Tensor& y, const Scalar& rtol, const Scalar& atol,
              bool equal_nan, Output out) {
  if (x.numel() == 0 || y.numel() == 0) return void(fill(out.alloc(), true));
  out.assign(all_of(close(x, y, rtol.real(), atol.real(), equal_nan)));
}

// Raising is this op's purpose, so it has to wait for the answer.
void accuracy_check(const Tensor& x, const Tensor& y, const std::string& name, double rtol,
                    double atol, bool equal_nan, Output out) {
  Tensor flags = close(x, y, rtol, atol, equal_nan);
  require(item(all_of(flags)).integer(), "the accuracy check of ", name, " failed");
  out.assign(flags);
}

void is_empty(const Tensor& x, Output out) { fill(out.alloc(), x.numel() == 0); }

}  // namespace

NPU_KERNEL(equal, predicate<equal>, kAllTypes);
NPU_KERNEL(equal_raw, raw<equal>, kAllTypes);
NPU_KERNEL(not_equal, predicate<not_equal>, kAllTypes);
NPU_KERNEL(not_equal_raw, raw<not_equal>, kAllTypes);
NPU_KERNEL(less_than, predicate<less<true>>, kAllTypes);
NPU_KERNEL(less_than_raw, raw<less<true>>, kAllTypes);
NPU_KERNEL(less_equal, predicate<less<false>>, kAllTypes);
NPU_KERNEL(less_equal_raw, raw<less<false>>, kAllTypes);
NPU_KERNEL(greater_than, predicate<greater<true>>, kAllTypes);
NPU_KERNEL(greater_than_raw, raw<greater<true>>, kAllTypes);
NPU_KERNEL(greater_equal, predicate<greater<false>>, kAllTypes);
NPU_KERNEL(greater_equal_raw, raw<greater<false>>, kAllTypes);
NPU_KERNEL(logical_and, predicate<both>, kAllTypes);
NPU_KERNEL(logical_or, predicate<either>, kAllTypes);
NPU_KERNEL(logical_xor, predicate<only_one>, kAllTypes);
NPU_KERNEL(equal_all, equal_all, kReals);
NPU_KERNEL(allclose, allclose, kReals);
NPU_KERNEL(accuracy_check, accuracy_check, kReals);
NPU_KERNEL(is_empty, is_empty, kAllTypes).host_inputs({0});

}  // namespace npu
