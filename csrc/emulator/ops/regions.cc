// RoiAlign as torchvision defines it: the mean of bilinear samples in each bin of a box.
#include <cmath>

#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

struct Sampling {
  float scale;
  int64_t ratio;
  bool aligned;
};

struct Tap {
  int64_t bin, pixel;
  float weight;
};

// The document defines a result only for boxes that lie in the image.
std::vector<Tap> taps_of(float low, float high, int64_t pixels, int64_t bins, Sampling sampling) {
  require(0 <= low && low <= high && high * sampling.scale <= pixels, "a box from ", low, " to ",
          high, " is not inside the image");
  float start = low * sampling.scale - (sampling.aligned ? 0.5f : 0);
  float step =
      std::max(high * sampling.scale - low * sampling.scale, sampling.aligned ? 0.f : 1.f) / bins;
  int64_t samples = sampling.ratio ? sampling.ratio : int64_t(std::ceil(step));
  std::vector<Tap> taps;
  for (int64_t bin = 0; bin < bins; ++bin) {
    for (int64_t i = 0; i < samples; ++i) {
      float at = start + step * (bin + (i + 0.5f) / samples);
      if (at > pixels) continue;
      at = std::clamp(at, 0.f, float(pixels - 1));
      int64_t pixel = at;
      taps.push_back({bin, pixel, (pixel + 1 - at) / samples});
      if (at > pixel) taps.push_back({bin, pixel + 1, (at - pixel) / samples});
    }
  }
  return taps;
}

template <bool kBackward>
Work align(const Tensor& images, const Tensor& boxes, const Ints& size, Sampling sampling,
           const Tensor& pooled) {
  check_same_dtype(images, boxes, pooled);
  require(images.rank() == 4 && boxes.rank() == 2 && boxes.size(1) == 5,
          "the images must have 4 axes, and the boxes 5 columns");
  require(kBackward || images.shape.with(1, 1).product() > 0, "only the channels may be empty");
  check_shape(pooled, Ints{boxes.size(0), images.size(1)} + size);
  require(sampling.ratio >= 0 && sampling.scale > 0, "an attribute is out of range");
  return [=] {
    int64_t channels = images.size(1), width = images.size(3), plane = images.size(2) * width;
    const float *source = read<float>(kBackward ? pooled : images), *box = read<float>(boxes);
    Written<float> result(kBackward ? images : pooled);
    float* target = result.data();
    std::fill_n(target, result.tensor().numel(), 0.f);
    for (int64_t k = 0; k < boxes.size(0); ++k, box += 5) {
      int64_t image = checked_index(std::floor(box[0]), images.size(0), Bounds::Trusted);
      auto rows = taps_of(box[2], box[4], images.size(2), size[0], sampling);
      auto columns = taps_of(box[1], box[3], width, size[1], sampling);
      parallel_for(channels, rows.size() * columns.size(), [&](int64_t begin, int64_t end) {
        for (int64_t channel = begin; channel < end; ++channel) {
          for (Tap row : rows) {
            int64_t pixels = (image * channels + channel) * plane + row.pixel * width;
            int64_t bins = ((k * channels + channel) * size[0] + row.bin) * size[1];
            for (Tap column : columns) {
              int64_t pixel = pixels + column.pixel, bin = bins + column.bin;
              target[kBackward ? pixel : bin] +=
                  source[kBackward ? bin : pixel] * row.weight * column.weight;
            }
          }
        }
      });
    }
  };
}

}  // namespace

Work RoiAlignV2(const Tensor& self, const Tensor& boxes, int64_t height, int64_t width,
                double scale, int64_t ratio, bool aligned, const Tensor& out) {
  return align<false>(self, boxes, {height, width}, {float(scale), ratio, aligned}, out);
}

Work RoiAlignV2Backward(const Tensor& dout, const Tensor& boxes, const Ints& shape, int64_t height,
                        int64_t width, double scale, int64_t ratio, bool aligned,
                        const Tensor& dx) {
  check_shape(dx, shape);
  return align<true>(dx, boxes, {height, width}, {float(scale), ratio, aligned}, dout);
}

}  // namespace emu::ops
