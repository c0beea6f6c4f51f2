// The kernels of paddle.nn.functional.interpolate.
#include "kernels/common/interpolation.h"

namespace npu {
namespace {

using Filter = Interpolation::Filter;
using Reals = std::vector<double>;

// One for each axis, or none.
Reals scales_of(const Tensors& sizes, const Tensor& scale_tensor, Reals scales, size_t rank) {
  if (!sizes.empty()) return {};
  if (scale_tensor) {
    scales = download_reals(scale_tensor);
    if (scales.size() == 1) scales = Reals(rank, scales[0]);
  }
  if (scales.size() < rank) return {};
  for (double scale : scales) require(scale > 0, "a scale must be positive, not ", scale);
  return scales;
}

Filter filter_of(const std::string& method) {
  if (method == "nearest") return Filter::Nearest;
  if (method == "bicubic") return Filter::Cubic;
  require(method == "linear" || method == "bilinear" || method == "trilinear",
          "unknown interpolation method ", method);
  return Filter::Linear;
}

Interpolation plan(bool antialias, const Ints& from, const Ints& to, const Reals& scales,
                   const std::string& method, bool align_corners, int64_t align_mode) {
  Filter filter = filter_of(method);
  require(!antialias || (from.size() == 2 && filter != Filter::Nearest),
          "antialiasing needs bilinear or bicubic interpolation");
  require(filter != Filter::Cubic || from.size() == 2, "bicubic interpolation needs two axes");
  bool centred = filter == Filter::Cubic || antialias || (filter == Filter::Linear && !align_mode);
  Interpolation op{filter, antialias, align_corners, centred && !align_corners, {}};
  for (int64_t i = 0; i < from.size(); ++i) {
    double scale = scales.empty() ? 0 : scales[i];
    double ratio = align_corners ? double(from[i] - 1) / std::max<int64_t>(to[i] - 1, 1)
                   : scale > 0   ? 1 / scale
                                 : double(from[i]) / to[i];
    // Paddle takes a single result from the start of an image, but from the middle of a line.
    if (to[i] == 1 && (from.size() > 1 || align_corners)) ratio = 0;
    op.axes.push_back({from[i], to[i], scale, ratio});
  }
  return op;
}

template <bool kAntialias>
void interpolate(const Tensor& input, const Tensor& size, const Tensors& sizes,
                 const Tensor& scale_tensor, const std::string& layout, int64_t depth,
                 int64_t height, int64_t width, const Reals& scale, const std::string& method,
                 bool align_corners, int64_t align_mode, Output out) {
  require(input.rank() >= 3 && input.rank() <= 5, "interpolation needs 3 to 5 axes");
  ImageFormat format(layout);
  Tensor x = format.channels_first(input);
  Ints from = spatial(x), to = Ints{depth, height, width}.slice(-from.size());
  if (from.product() == 0) fall_back("the image is empty");
  Reals scales = scales_of(sizes, scale_tensor, scale, from.size());
  if (!sizes.empty()) {
    to = {};
    for (const Tensor& extent : sizes) to.push_back(item(extent).integer());
  } else if (size) {
    to = download_ints(size);
  } else if (!scales.empty()) {
    for (int64_t i = 0; i < from.size(); ++i) to[i] = int64_t(from[i] * scales[i]);
  }
  require(to.size() == from.size() && *std::min_element(to.begin(), to.end()) > 0,
          "cannot interpolate from ", from, " to ", to);
  Tensor y = format.channels_first(out.resize(format.shape_of(with_spatial(x, to))));
  if (y.numel() == 0) return;
  plan(kAntialias, from, to, scales, method, align_corners, align_mode).forward(x, y);
}

template <bool kAntialias>
void interpolate_grad(const Tensor& input, const Tensor&, const Tensors& sizes,
                      const Tensor& scale_tensor, const Tensor& dout, const std::string& layout,
                      int64_t, int64_t, int64_t, const Reals& scale, const std::string& method,
                      bool align_corners, int64_t align_mode, Output dinput) {
  ImageFormat format(layout);
  Tensor dy = format.channels_first(dout), dx = format.channels_first(dinput.resize(input.shape));
  if (dx.numel() == 0 || dy.numel() == 0) return void(fill(dx, 0));
  Reals scales = scales_of(sizes, scale_tensor, scale, dx.rank() - 2);
  plan(kAntialias, spatial(dx), spatial(dy), scales, method, align_corners, align_mode)
      .backward(dy, dx);
}

// The first version of the operators, which older exported models hold, has one scale or 0.
void legacy_interpolate(const Tensor& input, const Tensor& size, const Tensors& sizes,
                        const Tensor& scale_tensor, const std::string& layout, int64_t depth,
                        int64_t height, int64_t width, double scale, const std::string& method,
                        bool align_corners, int64_t align_mode, Output out) {
  interpolate<false>(input, size, sizes, scale_tensor, layout, depth, height, width,
                     Reals(scale > 0 ? input.shape.slice(2).size() : 0, scale), method,
                     align_corners, align_mode, out);
}

}  // namespace

#define INTERPOLATION(name, antialias, dtypes)                             \
  NPU_KERNEL(name, interpolate<antialias>, dtypes).host_inputs({1, 2, 3}); \
  NPU_KERNEL(name##_grad, interpolate_grad<antialias>, dtypes).host_inputs({1, 2, 3})

INTERPOLATION(nearest_interp, false, kAllFloats | kIntegers);
INTERPOLATION(linear_interp, false, kAllFloats);
INTERPOLATION(bilinear_interp, false, kAllFloats);
INTERPOLATION(trilinear_interp, false, kAllFloats);
INTERPOLATION(bicubic_interp, false, kAllFloats);
INTERPOLATION(interp_antialias, true, kFloats);
NPU_KERNEL(legacy_nearest_interp, legacy_interpolate, kAllFloats).host_inputs({1, 2, 3});
NPU_KERNEL(legacy_bilinear_interp, legacy_interpolate, kAllFloats).host_inputs({1, 2, 3});

}  // namespace npu
