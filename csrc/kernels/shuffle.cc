// Kernels that rearrange the channels, pixels or frames of images, videos and signals.
#include "kernels/common/indexing.h"

namespace npu {
namespace {

Tensor channels_first(const Tensor& images, const std::string& format) {
  require(images.rank() == 4, "expected a batch of images, not shape ", images.shape);
  return format == "NHWC" ? images.movedim(3, 1) : images;
}

// The same elements of [N, C r r, H, W] and [N, C, H r, W r], both as [N, C, H, r, W, r].
std::pair<Tensor, Tensor> pixel_views(const Tensor& deep, const Tensor& wide, int64_t r,
                                      const std::string& format) {
  Tensor planes = channels_first(deep, format), pixels = channels_first(wide, format);
  int64_t n = pixels.size(0), c = pixels.size(1), h = planes.size(2), w = planes.size(3);
  return {planes.view({n, c, r, r, h, w}).permute({0, 1, 4, 2, 5, 3}),
          pixels.view({n, c, h, r, w, r})};
}

void pixel_shuffle(const Tensor& x, int64_t factor, const std::string& format, Output out) {
  auto [planes, pixels] = pixel_views(x, out.alloc(), factor, format);
  copy(pixels, planes);
}

void pixel_unshuffle(const Tensor& x, int64_t factor, const std::string& format, Output out) {
  auto [planes, pixels] = pixel_views(out.alloc(), x, factor, format);
  copy(planes, pixels);
}

template <bool kInverse>
void channel_shuffle(const Tensor& x, int64_t groups, const std::string& format, Output out) {
  int64_t axis = format == "NHWC" ? 3 : 1, channels = channels_first(x, format).size(1);
  require(groups > 0 && channels % groups == 0, channels, " channels do not form ", groups,
          " groups");
  Ints grouped = x.shape.with(axis, channels / groups);
  grouped.insert(axis + kInverse, groups);
  out.assign(x.view(grouped).transpose(axis, axis + 1));
}

template <bool kInverse>
void shuffle_channel(const Tensor& x, int64_t groups, Output out) {
  channel_shuffle<kInverse>(x, groups, "NCHW", out);
}

// The first channels move one frame in `kDirection`, and as many others move the opposite way.
template <int kDirection>
void temporal_shift(const Tensor& x, int64_t frames, double ratio, const std::string& format,
                    Output out) {
  auto clips = [&](const Tensor& images) {
    Tensor planes = channels_first(images, format);
    return planes.view(Ints{planes.size(0) / frames, frames} + planes.shape.slice(1));
  };
  require(frames > 0, "seg_num must be positive");
  Tensor from = clips(x), to = clips(fill(out.alloc(), 0));
  auto shift = [&](int64_t first, int64_t last, int64_t by) {
    int64_t kept = frames - std::abs(by);
    copy(to.slice(2, first, last).narrow(1, by > 0, kept),
         from.slice(2, first, last).narrow(1, by < 0, kept));
  };
  float channels = from.size(2);
  int64_t one = channels * float(ratio), two = channels * 2 * float(ratio);
  shift(0, one, kDirection);
  shift(one, two, -kDirection);
  shift(two, from.size(2), 0);
}

// Overlapping windows: [count, length, ...] along axis 0, and [..., length, count] along -1.
Tensor windows(Tensor x, int64_t length, int64_t hop, int64_t axis) {
  require(hop > 0 && length >= 0 && length <= x.size(axis), "cannot take frames of ", length,
          " every ", hop, " from ", x.size(axis), " samples");
  int64_t samples = wrap_axis(axis, x.rank()), frames = axis == 0 ? 0 : x.rank();
  int64_t count = (x.size(axis) - length) / hop + 1, stride = x.strides[samples] * hop;
  x.shape[samples] = length;
  x.shape.insert(frames, count);
  x.strides.insert(frames, stride);
  return x;
}

void frame(const Tensor& x, int64_t length, int64_t hop, int64_t axis, Output out) {
  if (out.shape().product() == 0) return void(out.alloc());
  out.assign(windows(x, length, hop, axis));
}

void overlap_add(const Tensor& x, int64_t hop, int64_t axis, Output out) {
  Tensor signal = fill(out.retype(x.dtype).alloc(), 0);
  if (x.numel() == 0) return;
  Tensor samples = windows(positions(signal.size(axis)), x.size(axis == 0 ? 1 : -2), hop, axis);
  add_at(signal, wrap_axis(axis, signal.rank()), {samples}, x);
}

void frame_grad(const Tensor&, const Tensor& dout, int64_t, int64_t hop, int64_t axis, Output dx) {
  overlap_add(dout, hop, axis, dx);
}

void overlap_add_grad(const Tensor& x, const Tensor& dout, int64_t hop, int64_t axis, Output dx) {
  frame(dout, x.size(axis == 0 ? 1 : -2), hop, axis, dx);
}

}  // namespace

NPU_KERNEL(pixel_shuffle, pixel_shuffle, kAllTypes);
NPU_KERNEL(pixel_shuffle_grad, pixel_unshuffle, kAllTypes);
NPU_KERNEL(pixel_unshuffle, pixel_unshuffle, kAllTypes);
NPU_KERNEL(pixel_unshuffle_grad, pixel_shuffle, kAllTypes);
NPU_KERNEL(channel_shuffle, channel_shuffle<false>, kAllTypes);
NPU_KERNEL(channel_shuffle_grad, channel_shuffle<true>, kAllTypes);
NPU_KERNEL(shuffle_channel, shuffle_channel<false>, kAllTypes);
NPU_KERNEL(shuffle_channel_grad, shuffle_channel<true>, kAllTypes);
NPU_KERNEL(temporal_shift, temporal_shift<1>, kAllTypes);
NPU_KERNEL(temporal_shift_grad, temporal_shift<-1>, kAllTypes);
NPU_KERNEL(frame, frame, kAllTypes);
NPU_KERNEL(frame_grad, frame_grad, kAllTypes);
NPU_KERNEL(overlap_add, overlap_add, kAllTypes);
NPU_KERNEL(overlap_add_grad, overlap_add_grad, kAllTypes);

}  // namespace npu
