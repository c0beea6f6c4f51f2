// Sorting, searching, and the statistics that pick elements by their order.
#include <cmath>

#include "kernels/common/reduction.h"

namespace npu {
namespace {

// The gradient of picking `indices`, each at most once, along an axis of x.
void unpick(const Tensor& x, int64_t dim, const Tensor& indices, const Tensor& dout, Output dx) {
  if (x.numel() == 0) return void(dx.alloc());
  const Ints shape = with_an_axis(x).shape;
  const int64_t axis = wrap_axis(dim, x.rank());
  const Ints picked = shape.with(axis, indices.numel() / (x.numel() / shape[axis]));
  dx.assign(scattered(shape, axis, indices.reshape(picked), dout.reshape(picked)));
}

void argsort(const Tensor& x, int64_t axis, bool descending, bool, Output out, Output indices) {
  aclnn::Sort(x, true, wrap_axis(axis, x.rank()), descending, out, indices);
}

void argsort_grad(const Tensor& indices, const Tensor& x, const Tensor& dout, int64_t axis, bool,
                  bool, Output dx) {
  unpick(x, axis, indices, dout, dx);
}

void topk(const Tensor& x, const Scalar& count, int64_t dim, bool largest, bool, Output out,
          Output indices) {
  const int64_t k = count.integer(), axis = wrap_axis(dim, x.rank());
  require(k >= 0 && (k <= x.size(axis) || x.numel() == 0), "k is ", k, " for an axis of ",
          x.size(axis));
  const Ints shape = x.rank() ? x.shape.with(axis, k) : Ints();
  out.resize(shape), indices.resize(shape);
  if (x.numel() == 0) {
    fill(out.alloc(), Scalar(NAN).as(x.dtype)), fill(indices.alloc(), 0);
  } else {
    aclnn::Topk(x, x.rank() ? k : 1, axis, largest, true, out, indices);
  }
}

void topk_grad(const Tensor& x, const Tensor& indices, const Tensor& dout, const Scalar&,
               int64_t axis, bool, bool, Output dx) {
  unpick(x, axis, indices, dout, dx);
}

void topk_v1(const Tensor& x, const Scalar& k, Output out, Output indices) {
  topk(x, k, -1, true, true, out, indices);
}

void topk_v1_grad(const Tensor& x, const Tensor& indices, const Tensor& dout, const Scalar&,
                  Output dx) {
  unpick(x, -1, indices, dout, dx);
}

void kthvalue(const Tensor& x, int64_t k, int64_t dim, bool, Output out, Output indices) {
  if (x.numel() == 0)
    return void((fill(out.alloc(), Scalar(NAN).as(x.dtype)), fill(indices.alloc(), 0)));
  const int64_t axis = wrap_axis(dim, x.rank());
  require(k >= 1 && k <= x.size(axis), "k is ", k, " for an axis of ", x.size(axis));
  Sorted sorted(with_an_axis(x), axis);
  out.assign(sorted.values.select(axis, k - 1));
  indices.assign(sorted.order.select(axis, k - 1));
}

void kthvalue_grad(const Tensor& x, const Tensor& indices, const Tensor& dout, int64_t,
                   int64_t axis, bool, Output dx) {
  unpick(x, axis, indices, dout, dx);
}

// The last occurrence of the smallest of the most frequent values.
void mode(const Tensor& x, int64_t axis, bool, Output out, Output indices) {
  Reduced over(x, {axis});
  if (over.shape.product() == 0) return void((out.alloc(), indices.alloc()));
  require(over.terms > 0, "an empty axis has no mode");
  Sorted sorted(over.rows(x), 1);
  Tensor place = positions(over.terms);
  Tensor run_length = place - running_max(place * starts_run(sorted.values, 1), 1);
  Tensor end = aclnn::ArgMax(run_length, 1, true, empty({over.shape.product(), 1}, DType::Int64));
  out.assign(gathered(sorted.values, 1, end));
  indices.assign(gathered(sorted.order, 1, end));
}

void mode_grad(const Tensor& x, const Tensor& indices, const Tensor& dout, int64_t axis, bool,
               Output dx) {
  unpick(x, axis, indices, dout, dx);
}

// The mean of each row's two elements; for integers, rounded towards zero.
Tensor midpoint(const Tensor& pairs) {
  Tensor low = widen(pairs.select(1, 0)), high = pairs.select(1, 1);
  if (!is_integral(low.dtype)) return aclnn::Add(low * 0.5, high, 0.5);
  Tensor total = low + high;
  return aclnn::FloorDivides(total + (total < 0), 2);
}

// Mode "avg" gives the indices of the two middle elements, and "min" that of the lower one.
template <bool kSkipsNan>
void median(const Tensor& x, const Ints& axes, bool, const std::string& mode, Output out,
            Output indices) {
  if (x.numel() == 0) {
    fill(out.alloc(), Scalar(NAN).as(out.dtype())), fill(indices.alloc(), 0);
    return;
  }
  Reduced over(x, axes);
  Sorted sorted(over.rows(x), 1);
  // NaN sorts last, so the numbers come first.
  Tensor numbers = sum_over(cast(sorted.values == sorted.values, DType::Int64), {1}, true);
  Tensor middle = aclnn::FloorDivides(numbers - 1 + positions(mode == "avg" ? 2 : 1), 2);
  middle =
      kSkipsNan ? aclnn::ClampMin(middle, 0) : aclnn::SWhere(numbers < over.terms, numbers, middle);
  Tensor values = gathered(sorted.values, 1, middle), found = gathered(sorted.order, 1, middle);
  out.assign(mode == "avg" ? midpoint(values) : values);
  indices.assign(kSkipsNan ? masked_fill(found, numbers == 0, -1) : found);
}

// Where the API returns no index, elements that equal the median share its gradient.
void median_grad(const Tensor& x, const Tensor&, const Tensor& indices, const Tensor& dout,
                 const Ints& axes, bool, const std::string& mode, Output dx) {
  if (x.numel() == 0) return void(dx.alloc());
  Reduced over(x, axes);
  Tensor rows = over.rows(x), middle = indices.reshape({rows.shape[0], -1});
  Tensor place = positions(over.terms), low = middle.narrow(1, 0, 1);
  Tensor chosen = (place == low) | (place == middle.narrow(1, middle.shape[1] - 1, 1));
  if (mode == "avg" || axes.empty()) {
    Tensor values = gathered(rows, 1, aclnn::ClampMin(middle, 0));
    chosen = chosen | ((rows == values.narrow(1, 0, 1)) &
                       (rows == values.narrow(1, middle.shape[1] - 1, 1)));
  }
  Tensor slope = widen(dout).reshape(low.shape), share = cast(chosen, slope.dtype);
  dx.assign(over.from_rows(share * (slope / aclnn::ClampMin(sum_over(share, {1}, true), 1))));
}

// CANN 8.1 cannot search float64. These integers keep its order, with every NaN last.
Tensor ordered_bits(const Tensor& x) {
  Tensor size = masked_fill(aclnn::Abs(x), x != x, NAN).reinterpret(DType::Int64);
  return aclnn::SWhere(x < 0, -size, size);
}

void searchsorted(const Tensor& sequence, const Tensor& values, bool int32, bool right,
                  Output out) {
  const DType dtype = promote(sequence.dtype, values.dtype);
  auto prepared = [&](const Tensor& x) {
    return with_an_axis(dtype == DType::Float64 ? ordered_bits(cast(x, dtype))
                                                : widen(cast(x, dtype)));
  };
  if (sequence.numel() == 0) return void(fill(out.alloc(), 0));
  aclnn::SearchSorted(prepared(sequence), prepared(values), int32, right, {},
                      with_an_axis(out.alloc()));
}

// The share of rows whose label is among their `indices`.
void accuracy(const Tensor& scores, const Tensor& indices, const Tensor& label, Output share,
              Output correct, Output total) {
  require(scores.rank() == 2 && label.rank() > 0 && label.shape[0] >= scores.shape[0],
          "scores of shape ", scores.shape, " do not fit labels of shape ", label.shape);
  const int64_t samples = scores.shape[0];
  Tensor hits = zeros({}, DType::Int32);
  if (indices.numel() > 0) {
    Tensor wanted = label.reshape({label.numel(), 1}).narrow(0, 0, samples);
    Tensor hit = aclnn::Any(indices == wanted, {1}, false, empty({samples}, DType::Bool));
    aclnn::ReduceSum(hit, {0}, false, DType::Int32, hits);
  }
  if (!is_half(share.dtype())) share.retype(DType::Float32);
  share.assign(cast(hits, DType::Float32) / std::max<int64_t>(samples, 1));
  correct.retype(DType::Int32).assign(hits);
  fill(total.retype(DType::Int32).alloc(), samples);
}

}  // namespace

// Only Sort is stable, and it takes no float64.
NPU_KERNEL(argsort, argsort, kReals - DType::Float64);
NPU_KERNEL(argsort_grad, argsort_grad, kAllFloats);
NPU_KERNEL(topk, topk, kReals);
NPU_KERNEL(topk_grad, topk_grad, kAllFloats);
NPU_KERNEL(topk_v1, topk_v1, kReals);
NPU_KERNEL(topk_v1_grad, topk_v1_grad, kAllFloats);
NPU_KERNEL(kthvalue, kthvalue, kReals);
NPU_KERNEL(kthvalue_grad, kthvalue_grad, kAllFloats);
NPU_KERNEL(mode, mode, kReals);
NPU_KERNEL(mode_grad, mode_grad, kAllFloats);
NPU_KERNEL(median, median<false>, kReals);
NPU_KERNEL(median_grad, median_grad, kAllFloats);
NPU_KERNEL(nanmedian, median<true>, kReals);
NPU_KERNEL(nanmedian_grad, median_grad, kAllFloats);
NPU_KERNEL(searchsorted, searchsorted, kReals);
NPU_KERNEL(accuracy, accuracy, kAllFloats);

}  // namespace npu
