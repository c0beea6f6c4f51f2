// Histograms and distinct values.
#include <cmath>

#include "kernels/common/reduction.h"

namespace npu {
namespace {

// How often each of 0..bins-1 occurs, or the sum of its weights.
Tensor count(const Tensor& values, int64_t bins, const Tensor& weights = {}) {
  const DType dtype = weights ? weights.dtype : DType::Int64;
  if (values.numel() == 0) return zeros({bins}, dtype);
  return aclnn::Bincount(values, weights, bins, empty({bins}, dtype));
}

// The lowest and the highest element of a vector.
Tensor extremes(const Tensor& x) {
  Tensor both = empty({2}, x.dtype);
  aclnn::Amin(x, {0}, false, both.select(0, 0));
  aclnn::Amax(x, {0}, false, both.select(0, 1));
  return both;
}

void bincount(const Tensor& x, const Tensor& weights, const Scalar& min_length, Output out) {
  int64_t bins = min_length.integer();
  require(is_integral(x.dtype), "the values must be integers, not ", x.dtype);
  require(bins >= 0, "minlength must not be negative, but is ", bins);
  require(!weights || weights.numel() == x.numel(), "each value needs one weight");
  Tensor values = x.reshape({x.numel()}), amounts;
  if (values.numel() > 0) {
    const Ints range = download_ints(extremes(values));
    require(range[0] >= 0, "the values must not be negative, but one is ", range[0]);
    bins = std::max(bins, range[1] + 1);
  }
  if (weights) {
    const bool narrow = kFloats.has(weights.dtype);
    amounts = cast(weights, narrow ? DType::Float32 : DType::Float64).reshape(values.shape);
  }
  Tensor totals = count(values, bins, amounts);
  out.resize({bins})
      .retype(weights && is_half(weights.dtype) ? weights.dtype : totals.dtype)
      .assign(totals);
}

// Equal bounds stand for the range of the data, which stays on the device.
void histogram(const Tensor& x, const Tensor& weights, int64_t bins, double min, double max,
               bool density, Output out) {
  require(bins > 0 && min <= max && std::isfinite(max - min), "cannot make ", bins, " bins from ",
          min, " to ", max);
  out.retype(weights || density ? DType::Float32 : DType::Int64);
  if (x.numel() == 0) return void(fill(out.alloc(), 0));
  Tensor values = (is_integral(x.dtype) ? cast(x, DType::Int64) : widen(x)).reshape({x.numel()});
  const Scalar from = Scalar(min).as(x.dtype), to = Scalar(max).as(x.dtype);
  Tensor low, high;
  if (from.real() == to.real()) {
    Tensor range = extremes(values),
           margin = cast(range.select(0, 0) == range.select(0, 1), values.dtype);
    low = range.select(0, 0) - margin, high = range.select(0, 1) + margin;
  } else {
    low = full({}, from, values.dtype), high = full({}, to, values.dtype);
  }
  Tensor width = high - low, scaled = (values - low) * bins;
  Tensor place = is_integral(x.dtype) ? aclnn::FloorDivide(scaled, width) : scaled / width;
  // The last bin includes its upper edge. One more collects what lies outside.
  Tensor inside = (values >= low) & (values <= high) & (place >= 0);
  Tensor bin = masked_fill(aclnn::ClampMax(cast(place, DType::Int64), bins - 1), ~inside, bins);
  Tensor amounts = weights ? cast(weights, DType::Float32).reshape(values.shape) : Tensor();
  Tensor totals = cast(count(bin, bins + 1, amounts).narrow(0, 0, bins), out.dtype());
  out.assign(density ? totals * bins / (cast(width, DType::Float32) * sum_over(totals, {0}))
                     : totals);
}

// Numbers the runs along axis 0 from 0, given where they start.
Tensor run_numbers(const Tensor& starts) { return running_sum(cast(starts, DType::Int64), 0) - 1; }

// Runs of a sequence. Their number is read back, since it sizes the outputs.
struct Runs {
  explicit Runs(const Tensor& starts) : numbers(run_numbers(starts)) {
    const int64_t total =
        starts.numel() ? item(numbers.select(0, starts.numel() - 1)).integer() + 1 : 0;
    lengths = count(numbers, total);
    firsts = running_sum(lengths, 0, true);
  }

  Tensor numbers, lengths, firsts;
};

// x as a list of items: its elements, or its slices along an axis.
struct Items {
  Items(const Tensor& x, const Ints& axes)
      : source(axes.empty() ? x.reshape({x.numel()}) : with_an_axis(x)),
        axis(axes.empty() ? 0 : wrap_axis(axes[0], x.rank())),
        rows(source.movedim(axis, 0).reshape(
            {source.shape[axis], source.shape.with(axis, 1).product()})) {}

  Tensor at(const Tensor& index) const {
    return aclnn::IndexSelect(source, axis, index,
                              empty(source.shape.with(axis, index.numel()), source.dtype));
  }

  Tensor source;
  int64_t axis;
  Tensor rows;
};

// One key for each row, which orders the rows lexicographically. Each round replaces the columns
// by their ranks and joins them in pairs.
Tensor row_keys(Tensor rows) {
  const int64_t count = rows.shape[0];
  if (rows.numel() == 0) return zeros({count}, DType::Int64);
  for (int64_t columns = rows.shape[1]; columns > 1; columns = rows.shape[1]) {
    Sorted sorted(rows, 0);
    Tensor ranks =
        scattered(rows.shape, 0, sorted.order, run_numbers(starts_run(sorted.values, 0)));
    rows = ranks.slice(1, 0, columns, 2) * count;
    Tensor paired = rows.narrow(1, 0, columns / 2);
    aclnn::Add(paired, ranks.slice(1, 1, columns, 2), 1, paired);
  }
  return rows.select(1, 0);
}

// The distinct keys in rising order: where each first occurs, how often, and each key's rank.
struct Distinct {
  explicit Distinct(const Tensor& keys) {
    Sorted sorted(keys, 0);
    Runs runs(starts_run(sorted.values, 0));
    firsts = gathered(sorted.order, 0, runs.firsts);
    counts = runs.lengths;
    inverse = scattered(keys.shape, 0, sorted.order, runs.numbers);
  }

  Tensor firsts, counts, inverse;
};

void store(Output out, const Tensor& value, DType dtype) {
  out.resize(value.shape).retype(dtype).assign(value);
}

void unique(const Tensor& x, bool return_index, bool return_inverse, bool return_counts,
            const Ints& axes, DType dtype, Output out, Output index, Output inverse,
            Output counts) {
  Items items(x, axes);
  Distinct found(row_keys(items.rows));
  store(out, items.at(found.firsts), x.dtype);
  if (return_index) store(index, found.firsts, dtype);
  if (return_inverse) store(inverse, found.inverse, dtype);
  if (return_counts) store(counts, found.counts, dtype);
}

void unique_consecutive(const Tensor& x, bool return_inverse, bool return_counts, const Ints& axes,
                        DType dtype, Output out, Output inverse, Output counts) {
  Items items(x, axes);
  Tensor starts =
      starts_run(items.rows.numel() ? items.rows : zeros({items.rows.shape[0], 1}, x.dtype), 0);
  Runs runs(aclnn::Any(starts, {1}, false, empty({starts.shape[0]}, DType::Bool)));
  store(out, items.at(runs.firsts), x.dtype);
  if (return_inverse) store(inverse, runs.numbers, dtype);
  if (return_counts) store(counts, runs.lengths, dtype);
}

}  // namespace

// Paddle chooses this kernel by the dtype of the weights, if there are any.
NPU_KERNEL(bincount, bincount, kReals);
NPU_KERNEL(histogram, histogram, kReals);
// The first occurrences need a stable sort, which aclnn lacks for float64.
NPU_KERNEL(unique, unique, kReals - DType::Float64);
NPU_KERNEL(unique_consecutive, unique_consecutive, kReals);

}  // namespace npu
