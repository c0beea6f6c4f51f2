#include "kernels/common/interpolation.h"

#include "kernels/common/reduction.h"
#include "kernels/common/taps.h"

namespace npu {
namespace {

using Filter = Interpolation::Filter;
using Axis = Interpolation::Axis;

// The limits in the documents of aclnn's upsampling.
constexpr int64_t kMostFactor = 50;
constexpr int64_t kMostExtent = 1 << 20;

bool within_limits(const Axis& axis, const Tensor& x) {
  auto [smaller, larger] = std::minmax(axis.inputs, axis.results);
  return std::max({larger, x.size(0), x.size(1)}) <= kMostExtent && larger < kMostFactor * smaller;
}

// Some of aclnn's kernels ignore a scale, so it serves only where the sizes decide the ratio.
bool aclnn_serves(const Interpolation& op, const Tensor& x) {
  bool fits = std::all_of(op.axes.begin(), op.axes.end(), [&](const Axis& axis) {
    bool from_sizes = float(axis.ratio) == float(axis.inputs) / float(axis.results);
    return within_limits(axis, x) &&
           (op.antialias || op.align_corners || from_sizes || axis.inputs == 1);
  });
  bool same_grid =
      op.filter == Filter::Nearest ? !op.align_corners : op.align_corners || op.centred;
  fits &= same_grid && kFloats.has(x.dtype);
  if (op.antialias && !fits) fall_back("aclnn cannot antialias at this scale");
  return fits;
}

bool is_identity(const Interpolation& op) {
  return std::all_of(op.axes.begin(), op.axes.end(),
                     [](const Axis& axis) { return axis.inputs == axis.results; });
}

// The view that the API takes: that of the nearest neighbour is 3-d, and the others at least 2-d.
Tensor lifted(const Interpolation& op, const Tensor& x) {
  Tensor image = x.rank() == 3 ? x.unsqueeze(2) : x;
  return op.filter == Filter::Nearest ? as_volume(image) : image;
}

// Keys' kernel with a = -0.75.
Tensor cubic(const Tensor& d) {
  Tensor near = (d * 1.25 - 2.25) * d * d + 1, far = (((d - 5) * d + 8) * d - 4) * -0.75;
  return aclnn::SWhere(d <= 1, near, far);
}

Taps taps_along(const Interpolation& op, const Axis& axis, DType dtype) {
  // Paddle's other filters sample at float32 positions, whatever the image's dtype.
  DType real = op.filter == Filter::Cubic ? dtype : DType::Float32;
  Tensor steps = cast(positions(axis.results), real);
  Tensor places = op.centred ? (steps + 0.5) * axis.ratio - 0.5 : steps * axis.ratio;
  auto index = [&](const Tensor& x) {
    return aclnn::Clamp(cast(x, DType::Int64), 0, axis.inputs - 1);
  };
  if (op.filter == Filter::Nearest)
    return {index(op.align_corners ? places + 0.5 : places).unsqueeze(0), {}};
  int64_t reach = op.filter == Filter::Linear ? 1 : 2;
  Tensor neighbours = aclnn::Floor(places) +
                      aclnn::Arange(1 - reach, 1 + reach, 1, empty({2 * reach}, real)).unsqueeze(1);
  Tensor distance = aclnn::Abs(cast(neighbours, dtype) - places);
  return {index(neighbours), reach == 1 ? 1 - distance : cubic(distance)};
}

}  // namespace

void Interpolation::forward(const Tensor& input, const Tensor& output) const {
  if (is_identity(*this)) {
    copy(output, input);
  } else if (!aclnn_serves(*this, input)) {
    Tensor x = filter == Filter::Nearest ? input : widen(input);
    for (int64_t i = axes.size() - 1; i >= 0; --i) {
      x = taps_along(*this, axes[i], x.dtype).gather(x, i + 2);
    }
    copy(output, x);
  } else if (Tensor x = lifted(*this, input), y = lifted(*this, output); antialias) {
    (filter == Filter::Cubic ? aclnn::UpsampleBicubic2dAA : aclnn::UpsampleBilinear2dAA)(
        x, spatial(y), align_corners, axes[0].scale, axes[1].scale, y);
  } else if (filter == Filter::Nearest) {
    aclnn::UpsampleNearest3d(x, spatial(y), 0, 0, 0, y);
  } else if (axes.size() == 3) {
    aclnn::UpsampleTrilinear3d(x, spatial(y), align_corners, 0, 0, 0, y);
  } else {
    (filter == Filter::Cubic ? aclnn::UpsampleBicubic2d : aclnn::UpsampleBilinear2d)(
        x, spatial(y), align_corners, 0, 0, y);
  }
}

void Interpolation::backward(const Tensor& doutput, const Tensor& dinput) const {
  if (is_identity(*this)) {
    copy(dinput, doutput);
  } else if (!aclnn_serves(*this, doutput)) {
    Tensor dy = widen(doutput);
    for (size_t i = 0; i < axes.size(); ++i) {
      dy = taps_along(*this, axes[i], dy.dtype).scatter(dy, i + 2, axes[i].inputs);
    }
    copy(dinput, dy);
  } else if (Tensor dy = lifted(*this, doutput), dx = lifted(*this, dinput); antialias) {
    (filter == Filter::Cubic ? aclnn::UpsampleBicubic2dAAGrad
                             : aclnn::UpsampleBilinear2dAABackward)(
        dy, spatial(dy), dx.shape, align_corners, axes[0].scale, axes[1].scale, dx);
  } else if (filter == Filter::Nearest) {
    aclnn::UpsampleNearest3dBackward(dy, spatial(dy), dx.shape, 0, 0, 0, dx);
  } else if (axes.size() == 3) {
    aclnn::UpsampleTrilinear3dBackward(dy, spatial(dy), dx.shape, align_corners, 0, 0, 0, dx);
  } else {
    (filter == Filter::Cubic
         ? aclnn::UpsampleBicubic2dBackward
         : aclnn::UpsampleBilinear2dBackwardV2)(dy, spatial(dy), dx.shape, align_corners, 0, 0, dx);
  }
}

}  // namespace npu
