// Resizing images. Positions are computed in float, as on the chip.
#include "emulator/engine/operator.h"
#include "emulator/engine/resample.h"

namespace emu::ops {
namespace {

enum class Filter { Nearest, Linear, Cubic, SmoothLinear, SmoothCubic };

struct Resize {
  Filter filter;
  bool align_corners;
  std::vector<double> scales;  // 0 where the sizes decide.
};

double linear(double distance) { return std::max(1 - std::abs(distance), 0.0); }

double cubic(double distance, double a) {
  double d = std::abs(distance);
  return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

// A filter that widens with the ratio, over the inputs that exist.
void add_smoothed(Taps& taps, bool is_cubic, float ratio, int64_t result) {
  double width = std::max(ratio, 1.f), reach = width * (is_cubic ? 2 : 1);
  double centre = ratio * (result + 0.5f), total = 0;
  int64_t begin = std::max<int64_t>(centre - reach + 0.5, 0);
  int64_t end = std::min<int64_t>(centre + reach + 0.5, taps.inputs);
  auto weight = [&](int64_t input) {
    double distance = (input + 0.5 - centre) / width;
    return is_cubic ? cubic(distance, -0.5) : linear(distance);
  };
  for (int64_t i = begin; i < end; ++i) total += weight(i);
  for (int64_t i = begin; i < end; ++i) taps.add(i, total != 0 ? weight(i) / total : 0);
}

template <class Real>
Taps taps_of(const Resize& op, int64_t inputs, int64_t results, double scale) {
  Real ratio = op.align_corners ? (results > 1 ? Real(inputs - 1) / (results - 1) : 0)
               : scale > 0      ? Real(1 / scale)
                                : Real(inputs) / results;
  Taps taps(inputs);
  for (int64_t i = 0; i < results; ++i) {
    taps.start_result();
    if (op.filter == Filter::Nearest) {
      taps.add(std::min<int64_t>(float(ratio) * i, inputs - 1), 1);
    } else if (op.filter >= Filter::SmoothLinear) {
      add_smoothed(taps, op.filter == Filter::SmoothCubic, ratio, i);
    } else {
      Real place = op.align_corners ? ratio * i : ratio * (i + Real(0.5)) - Real(0.5);
      int64_t below = std::floor(place), reach = op.filter == Filter::Cubic ? 2 : 1;
      for (int64_t input = below + 1 - reach; input <= below + reach; ++input) {
        double distance = input - double(place);
        taps.add(std::clamp<int64_t>(input, 0, inputs - 1),
                 reach == 2 ? cubic(distance, -0.75) : linear(distance));
      }
    }
  }
  return taps;
}

// `x` and `y` are the forward operator's input and output, or their gradients.
Work resize(const Resize& op, const Tensor& x, const Ints& size, const Tensor& y, bool backward) {
  int64_t rank = op.scales.size();
  check_same_dtype(x, y);
  require(x.format == y.format, "the input and the output differ in format");
  require(x.format != ACL_FORMAT_NHWC && x.format != ACL_FORMAT_NDHWC,
          "only formats with the channels first are emulated");
  require(size.size() == rank, "outputSize must have ", rank, " items");
  check_shape(y, x.shape.slice(0, 2) + size);
  for (int64_t extent : x.shape.slice(!backward) + size) {
    require(extent > 0 && extent <= 1 << 20, "an extent must be in 1 to 2**20, not ", extent);
  }
  std::vector<Taps> maps;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t inputs = x.shape[axis + 2], results = size[axis];
    double scale = op.scales[axis];
    require(scale == 0 || results == int64_t(inputs * scale), "the scale ", scale,
            " does not take ", inputs, " to ", results);
    bool smooths = op.filter >= Filter::SmoothLinear;
    if (smooths || (rank == 3 && op.filter == Filter::Linear && !backward)) {
      require(backward ? results <= 50 * inputs : inputs <= 50 * results,
              "an axis may shrink at most 50 times");
    }
    maps.push_back(x.dtype == DType::Float64 ? taps_of<double>(op, inputs, results, scale)
                                             : taps_of<float>(op, inputs, results, scale));
  }
  return resample(backward ? y : x, std::move(maps), backward, backward ? x : y);
}

Work resize_backward(const Resize& op, const Tensor& dy, const Ints& size, const Ints& shape,
                     const Tensor& dx) {
  check_shape(dx, shape);
  return resize(op, dx, size, dy, true);
}

}  // namespace

Work UpsampleNearest3d(const Tensor& self, const Ints& size, double d, double h, double w,
                       const Tensor& out) {
  return resize({Filter::Nearest, false, {d, h, w}}, self, size, out, false);
}

Work UpsampleNearest3dBackward(const Tensor& dy, const Ints& size, const Ints& shape, double d,
                               double h, double w, const Tensor& dx) {
  return resize_backward({Filter::Nearest, false, {d, h, w}}, dy, size, shape, dx);
}

Work UpsampleTrilinear3d(const Tensor& self, const Ints& size, bool align_corners, double d,
                         double h, double w, const Tensor& out) {
  return resize({Filter::Linear, align_corners, {d, h, w}}, self, size, out, false);
}

Work UpsampleTrilinear3dBackward(const Tensor& dy, const Ints& size, const Ints& shape,
                                 bool align_corners, double d, double h, double w,
                                 const Tensor& dx) {
  return resize_backward({Filter::Linear, align_corners, {d, h, w}}, dy, size, shape, dx);
}

Work UpsampleBilinear2d(const Tensor& self, const Ints& size, bool align_corners, double h,
                        double w, const Tensor& out) {
  return resize({Filter::Linear, align_corners, {h, w}}, self, size, out, false);
}

Work UpsampleBilinear2dBackwardV2(const Tensor& dy, const Ints& size, const Ints& shape,
                                  bool align_corners, double h, double w, const Tensor& dx) {
  return resize_backward({Filter::Linear, align_corners, {h, w}}, dy, size, shape, dx);
}

Work UpsampleBicubic2d(const Tensor& self, const Ints& size, bool align_corners, double h, double w,
                       const Tensor& out) {
  return resize({Filter::Cubic, align_corners, {h, w}}, self, size, out, false);
}

Work UpsampleBicubic2dBackward(const Tensor& dy, const Ints& size, const Ints& shape,
                               bool align_corners, double h, double w, const Tensor& dx) {
  return resize_backward({Filter::Cubic, align_corners, {h, w}}, dy, size, shape, dx);
}

Work UpsampleBilinear2dAA(const Tensor& self, const Ints& size, bool align_corners, double h,
                          double w, const Tensor& out) {
  return resize({Filter::SmoothLinear, align_corners, {h, w}}, self, size, out, false);
}

Work UpsampleBilinear2dAABackward(const Tensor& dy, const Ints& size, const Ints& shape,
                                  bool align_corners, double h, double w, const Tensor& dx) {
  return resize_backward({Filter::SmoothLinear, align_corners, {h, w}}, dy, size, shape, dx);
}

Work UpsampleBicubic2dAA(const Tensor& self, const Ints& size, bool align_corners, double h,
                         double w, const Tensor& out) {
  return resize({Filter::SmoothCubic, align_corners, {h, w}}, self, size, out, false);
}

Work UpsampleBicubic2dAAGrad(const Tensor& dy, const Ints& size, const Ints& shape,
                             bool align_corners, double h, double w, const Tensor& dx) {
  return resize_backward({Filter::SmoothCubic, align_corners, {h, w}}, dy, size, shape, dx);
}

}  // namespace emu::ops
