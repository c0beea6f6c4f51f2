// Kernels that make tensors from a few numbers, or encode integers.
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/literals.h"

namespace npu {
namespace {

// Paddle counts in the result's own precision.
template <class T>
int64_t count_steps(T start, T end, T step, bool closed) {
  require(step != 0, "the step of a range cannot be 0");
  require(std::isfinite(start) && std::isfinite(end), "the ends of a range must be finite");
  if (start != end && (start < end) != (step > 0)) return 0;
  if constexpr (std::is_integral_v<T>) {
    return (end - start) / step + (closed || (end - start) % step != 0);
  } else {
    return closed ? std::floor((end - start) / step) + 1 : std::ceil((end - start) / step);
  }
}

template <bool kClosed>
void range(const Scalar& start, const Scalar& end, const Scalar& step, Output out) {
  DType dtype = Call::current().dtype();
  if (is_integral(dtype)) {
    int64_t first = start.integer(), stride = step.integer();
    int64_t count = count_steps(first, end.integer(), stride, kClosed);
    int64_t past = first + (count - 1) * stride + (stride > 0 ? 1 : -1);
    aclnn::Arange(first, past, stride, out.resize({count}).alloc());
    return;
  }
  double first = start.real(), stride = step.real();
  int64_t count = dtype == DType::Float64 ? count_steps(first, end.real(), stride, kClosed)
                                          : count_steps<float>(first, end.real(), stride, kClosed);
  // CANN counts again. An end half a step early is safe from rounding, while float32 can hold it.
  double past = first + (count - 0.5) * stride;
  bool coarse = std::abs(first / stride) + count > 1 << 20;
  out.resize({count}).assign(
      aclnn::Arange(first, past, stride, empty({count}, coarse ? DType::Float64 : dtype)));
}

template <bool kClosed>
void range_tensor(const Tensor& start, const Tensor& end, const Tensor& step, Output out) {
  range<kClosed>(item(start), item(end), item(step), out);
}

// Integers are spaced in float64 and then truncated.
Tensor evenly_spaced(const Tensor& start, const Tensor& stop, int64_t count, DType dtype) {
  require(count >= 0, "cannot make ", count, " numbers");
  return aclnn::Linspace(item(start).as(dtype), item(stop).as(dtype), count,
                         empty({count}, kFloats.has(dtype) ? DType::Float32 : DType::Float64));
}

void linspace(const Tensor& start, const Tensor& stop, const Tensor& number, DType dtype,
              Output out) {
  int64_t count = item(number).integer();
  out.resize({count}).retype(dtype).assign(evenly_spaced(start, stop, count, dtype));
}

void logspace(const Tensor& start, const Tensor& stop, const Tensor& number, const Tensor& base,
              DType dtype, Output out) {
  int64_t count = item(number).integer();
  require(count > 0, "cannot make ", count, " numbers");
  Tensor exponents = evenly_spaced(start, stop, count, dtype);
  Tensor bases = full({1}, item(base).as(dtype), exponents.dtype);
  out.resize({count}).retype(dtype).assign(aclnn::PowTensorTensor(bases, exponents));
}

void eye(const Scalar& rows, const Scalar& columns, DType, Output out) {
  int64_t height = rows.integer(), width = columns.integer() == -1 ? height : columns.integer();
  fill(fill(out.resize({height, width}).alloc(), 0).diagonal(0, 0, 1), 1);
}

void full_with_tensor(const Tensor& value, const Ints& shape, DType, Output out) {
  Tensor result = out.resize(shape).alloc();
  value.on_host ? fill(result, item(value)) : copy(result, value.view({}));
}

void full_batch_size_like(const Tensor&, const Ints&, const Scalar& value, DType, int64_t, int64_t,
                          Output out) {
  fill(out.alloc(), value);
}

void assign_value(const Ints& shape, DType, const std::vector<Scalar>& values, Output out) {
  write_literals(out.resize(shape).alloc(), values, shape);
}

void one_hot(const Tensor& x, const Scalar& depth, Output out) {
  int64_t count = depth.integer();
  require(count > 0 || x.numel() == 0, "num_classes is ", count);
  Tensor rows = out.resize(x.shape + Ints{count}).alloc().view({x.numel(), count});
  // Looking the classes up raises for one that is out of range.
  Tensor classes = positions(count), chosen = empty({x.numel()}, DType::Int64);
  aclnn::IndexSelect(classes, 0, x.reshape({x.numel()}), chosen);
  aclnn::EqTensor(chosen.unsqueeze(1), classes, rows);
}

void one_hot_raw(const Tensor& x, const Scalar& depth, DType dtype, bool, Output out) {
  one_hot(x, depth, out.retype(dtype));
}

void sequence_mask_scalar(const Tensor& x, const Scalar& max_length, DType dtype, Output out) {
  int64_t width = max_length.integer();
  if (width < 0) {
    width = 0;
    for (int64_t length : download_ints(x)) width = std::max(width, length);
  }
  out.resize(x.shape + Ints{width}).retype(dtype);
  aclnn::LtTensor(positions(width), widen(x).unsqueeze(-1), out);
}

void sequence_mask(const Tensor& x, const Tensor& max_length, int64_t fixed, DType dtype,
                   Output out) {
  sequence_mask_scalar(x, max_length ? item(max_length) : fixed, dtype, out);
}

void shard_index(const Tensor& x, int64_t total, int64_t shards, int64_t shard, int64_t ignored,
                 Output out) {
  require(total > 0 && shard >= 0 && shard < shards, "there is no shard ", shard, " of ", shards,
          " for ", total, " indices");
  int64_t size = (total + shards - 1) / shards;
  // Only an index within 0..total finds the one start, and any other raises.
  Tensor flat = x.reshape({x.numel()});
  Tensor start = aclnn::IndexSelect(full({1}, shard * size, x.dtype), 0,
                                    aclnn::FloorDivides(flat, total), empty_like(flat));
  Tensor local = flat - start;
  out.assign(masked_fill(local, (local < 0) | (local >= size), ignored));
}

}  // namespace

NPU_KERNEL(arange, range<false>, kAllTypes);
NPU_KERNEL(arange_tensor, range_tensor<false>, kAllTypes).host_inputs({0, 1, 2});
NPU_KERNEL(range, range<true>, kAllTypes);
NPU_KERNEL(range_tensor, range_tensor<true>, kAllTypes).host_inputs({0, 1, 2});
NPU_KERNEL(linspace, linspace, kAllTypes).host_inputs({0, 1, 2});
NPU_KERNEL(logspace, logspace, kAllTypes).host_inputs({0, 1, 2, 3});
NPU_KERNEL(eye, eye, kAllTypes);
NPU_KERNEL(full_with_tensor, full_with_tensor, kAllTypes).host_inputs({0});
NPU_KERNEL(full_batch_size_like, full_batch_size_like, kAllTypes).host_inputs({0});
NPU_KERNEL(assign_value, assign_value, kAllTypes);
NPU_KERNEL(one_hot, one_hot, kAllTypes);
NPU_KERNEL(one_hot_raw, one_hot_raw, kAllTypes);
NPU_KERNEL(sequence_mask, sequence_mask, kAllTypes).host_inputs({1});
NPU_KERNEL(sequence_mask_scalar, sequence_mask_scalar, kAllTypes);
NPU_KERNEL(shard_index, shard_index, kAllTypes);

}  // namespace npu
