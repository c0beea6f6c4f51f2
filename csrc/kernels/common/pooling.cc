#include "kernels/common/pooling.h"

#include <cfloat>

namespace npu {
namespace {

constexpr int8_t kKeepDtype = 0;

// aclnn pads by at most half a window, and drops a last window that would start past the image.
bool aclnn_makes(const Windows& windows, bool ceil_mode) {
  for (int64_t axis = 0; axis < windows.rank(); ++axis) {
    int64_t padding = windows.padding[axis], stride = windows.strides[axis];
    int64_t end = windows.image[axis] + padding;
    int64_t room = end + padding - windows.extents[axis] + (ceil_mode ? stride - 1 : 0);
    if (room < 0 || padding < 0 || padding > windows.extents[axis] / 2) return false;
    int64_t count = room / stride + 1;
    if (ceil_mode && (count - 1) * stride >= end) --count;
    if (count != windows.counts[axis]) return false;
  }
  return true;
}

// An attribute for the view that as_volume gives.
Ints for_volume(const Ints& values, int64_t depth) {
  return values.size() == 2 ? Ints{depth} + values : values;
}

// aclnn's max pooling does not take minus infinity.
double lowest(DType dtype) {
  return dtype == DType::Float16 ? -65504 : dtype == DType::BFloat16 ? -0x1.fep127 : -FLT_MAX;
}

}  // namespace

Pooling Pooling::adaptive(const Tensor& x, const Tensor& y) {
  Pooling pooling;
  pooling.windows_.image = spatial(x);
  pooling.windows_.counts = spatial(y);
  pooling.adaptive_ = true;
  return pooling;
}

Pooling::Pooling(const Windows& windows) : windows_(windows) {
  ceil_mode_ = !aclnn_makes(windows, false);
  direct_ = aclnn_makes(windows, ceil_mode_);
}

// On Atlas A2 the 2-d APIs run the 3-d kernels too, and their gradient takes fewer dtypes.
void Pooling::max(const Tensor& x, const Tensor& y, const Tensor& indices) const {
  if (windows_.image.product() > INT32_MAX) fall_back("aclnn's pooling indices are int32");
  if (x.dtype == DType::Float64 || (!direct_ && indices)) return gather_max(x, spans(), y, indices);
  if (!direct_) return over_padded().max(windows_.pad(x, lowest(x.dtype)), y);
  Tensor found = as_volume(indices ? indices : empty(y.shape, DType::Int32));
  if (adaptive_) {
    aclnn::AdaptiveMaxPool3d(as_volume(x), spatial(found), as_volume(y), found);
  } else {
    aclnn::MaxPool3dWithArgmax(as_volume(x), for_volume(windows_.extents, 1),
                               for_volume(windows_.strides, 1), for_volume(windows_.padding, 0),
                               {1, 1, 1}, ceil_mode_, as_volume(y), found);
  }
}

void Pooling::max_grad(const Tensor& x, Tensor indices, const Tensor& dy, const Tensor& dx) const {
  if (x.dtype == DType::Float64 || (!direct_ && indices)) {
    if (!indices) gather_max(x, spans(), {}, indices = empty(dy.shape, DType::Int64));
    return scatter_max_grad(indices, dy, dx);
  }
  if (!direct_) {
    Tensor padded = windows_.pad(x, lowest(x.dtype)), dpadded = empty_like(padded);
    over_padded().max_grad(padded, {}, dy, dpadded);
    return windows_.unpad(dpadded, dx);
  }
  if (!indices) max(x, empty_like(dy), indices = empty(dy.shape, DType::Int32));
  if (adaptive_) {
    aclnn::AdaptiveMaxPool3dBackward(as_volume(dy), as_volume(x), as_volume(indices),
                                     as_volume(dx));
  } else {
    aclnn::MaxPool3dWithArgmaxBackward(
        as_volume(dy), as_volume(x), as_volume(indices), for_volume(windows_.extents, 1),
        for_volume(windows_.strides, 1), for_volume(windows_.padding, 0), {1, 1, 1}, ceil_mode_,
        as_volume(dx));
  }
}

// AvgPool3d also refuses a window that is larger than the image.
bool Pooling::averages_directly() const {
  return direct_ && (adaptive_ || windows_.rank() == 2 ||
                     std::equal(windows_.extents.begin(), windows_.extents.end(),
                                windows_.image.begin(), std::less_equal<>()));
}

// Paddle counts as much padding after the image as there is before it.
std::vector<Spans> Pooling::spans(Divisor divisor) const {
  const auto& [image, counts, extents, strides, padding] = windows_;
  std::vector<Spans> axes(windows_.rank());
  for (int64_t axis = 0; axis < windows_.rank(); ++axis) {
    int64_t size = image[axis], count = counts[axis];
    int64_t margin = !adaptive_ && divisor == Divisor::InsidePadding ? padding[axis] : 0;
    for (int64_t i = 0; i < count; ++i) {
      int64_t start = adaptive_ ? i * size / count : i * strides[axis] - padding[axis];
      int64_t stop = adaptive_ ? ((i + 1) * size + count - 1) / count : start + extents[axis];
      int64_t counted = std::min(stop, size + margin) - std::max(start, -margin);
      axes[axis].push_back({std::max<int64_t>(start, 0), std::min(stop, size),
                            divisor == Divisor::One ? 1 : 1.0 / counted});
    }
  }
  return axes;
}

// One for each window.
Tensor Pooling::divisors(Divisor divisor) const {
  std::vector<float> products = {1};
  for (const Spans& axis : spans(divisor)) {
    std::vector<float> longer;
    for (float product : products) {
      for (const Span& span : axis) longer.push_back(product / span.weight);
    }
    products = std::move(longer);
  }
  return upload(products.data(), windows_.counts, DType::Float32);
}

void Pooling::mean(const Tensor& x, Divisor divisor, const Tensor& y) const {
  const auto& [image, counts, extents, strides, padding] = windows_;
  bool counts_padding = divisor != Divisor::InsideImage, sums = divisor == Divisor::One;
  if (x.dtype == DType::Float64) {
    Tensor means = x;
    int64_t axis = 2;
    for (const Spans& line : spans(divisor)) means = taps_of(line).gather(means, axis++);
    copy(y, means);
  } else if (adaptive_) {
    (image.size() == 2 ? aclnn::AdaptiveAvgPool2d : aclnn::AdaptiveAvgPool3d)(x, counts, y);
  } else if (!averages_directly()) {
    Tensor totals = sums ? y : empty(y.shape, DType::Float32);
    over_padded().mean(windows_.pad(cast(x, totals.dtype)), Divisor::One, totals);
    if (!sums) aclnn::Div(totals, divisors(divisor), y);
  } else if (image.size() == 2) {
    aclnn::AvgPool2d(x, extents, strides, padding, ceil_mode_, counts_padding, sums, kKeepDtype, y);
  } else {
    aclnn::AvgPool3d(x, extents, strides, padding, ceil_mode_, counts_padding, sums, y);
  }
}

void Pooling::mean_grad(const Tensor& x, const Tensor& dy, Divisor divisor,
                        const Tensor& dx) const {
  const auto& [image, counts, extents, strides, padding] = windows_;
  bool counts_padding = divisor != Divisor::InsideImage, sums = divisor == Divisor::One;
  if (x.dtype == DType::Float64) {
    Tensor shares = dy;
    int64_t axis = 2;
    for (const Spans& line : spans(divisor)) {
      shares = taps_of(line).scatter(shares, axis, x.size(axis));
      ++axis;
    }
    copy(dx, shares);
  } else if (adaptive_) {
    (image.size() == 2 ? aclnn::AdaptiveAvgPool2dBackward : aclnn::AdaptiveAvgPool3dBackward)(dy, x,
                                                                                              dx);
  } else if (!averages_directly()) {
    Tensor shares = sums ? dy : aclnn::Div(dy, divisors(divisor), empty_like(dy));
    Tensor dpadded = empty(with_spatial(dx, windows_.covered()), dx.dtype);
    over_padded().mean_grad(empty_like(dpadded), shares, Divisor::One, dpadded);
    windows_.unpad(dpadded, dx);
  } else if (image.size() == 2) {
    aclnn::AvgPool2dBackward(dy, x, extents, strides, padding, ceil_mode_, counts_padding, sums,
                             kKeepDtype, dx);
  } else {
    aclnn::AvgPool3dBackward(dy, x, extents, strides, padding, ceil_mode_, counts_padding, sums,
                             dx);
  }
}

}  // namespace npu
