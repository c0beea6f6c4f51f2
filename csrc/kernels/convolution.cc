// Convolutions and transposed convolutions over two or three axes.
#include "kernels/common/windows.h"

namespace npu {
namespace {

constexpr int8_t kKeepDtype = 0;  // The cubeMathType that does not round float32 to HF32.
// The limits of the documents of aclnnConvolution and aclnnConvolutionBackward on Atlas A2.
constexpr int64_t kMostWindow = 255;  // For a kernel's extent, its dilation and the padding.
constexpr int64_t kMostVolumeStride = 63;
constexpr int64_t kMostGroups = 65535;
constexpr int64_t kMostExtent = 1000000;

struct Attributes {
  const Ints& strides;
  const Ints& paddings;
  const std::string& algorithm;
  int64_t groups;
  const Ints& dilations;
  ImageFormat format;
  bool transposed;
};

int64_t largest(const Ints& values) { return *std::max_element(values.begin(), values.end()); }

// A convolution from x to y, whose channels come first. The windows slide over x, or over y if it
// is transposed.
class Convolution {
 public:
  Convolution(const Tensor& x, const Tensor& filter, const Tensor& y, const Attributes& given)
      : groups_(given.groups), transposed_(given.transposed), dilations_(given.dilations) {
    Ints kernel = spatial(filter), extents = kernel;
    Ints padding =
        leading_padding(given.paddings, given.algorithm, spatial(x), kernel, given.strides);
    require(dilations_.size() == kernel.size(), "the dilations ", dilations_,
            " must have an item for each spatial axis");
    for (int64_t axis = 0; axis < kernel.size(); ++axis) {
      require(dilations_[axis] > 0, "the dilations ", dilations_, " must be positive");
      if (given.algorithm == "SAME" || kernel[axis] == 1) dilations_[axis] = 1;
      extents[axis] = (kernel[axis] - 1) * dilations_[axis] + 1;
    }
    windows_ = {spatial(transposed_ ? y : x), spatial(transposed_ ? x : y), extents, given.strides,
                padding};
    Ints slack = windows_.slack();
    for (int64_t axis = 0; axis < kernel.size(); ++axis) {
      pads_itself_ |=
          slack[axis] < 0 || slack[axis] >= given.strides[axis] || padding[axis] < 0 ||
          padding[axis] > (transposed_ ? std::min(extents[axis] - 1, kMostWindow) : kMostWindow);
    }
    passed_ = pads_itself_ ? windows_.over_padded() : windows_;
    if (largest(kernel + dilations_) > kMostWindow ||
        (transposed_ && largest(extents) - 1 > kMostWindow) || groups_ > kMostGroups ||
        largest(x.shape + y.shape + passed_.image) > kMostExtent ||
        (kernel.size() == 3 && largest(given.strides.slice(1)) > kMostVolumeStride)) {
      fall_back("the convolution is larger than aclnn's limits");
    }
  }

  Tensor forward(const Tensor& x, const Tensor& filter, const Tensor& y) const {
    bool crops = pads_itself_ && transposed_;
    Tensor result = crops ? padded_like(y) : y;
    aclnn::Convolution(pads_itself_ && !transposed_ ? windows_.pad(x) : x, filter, Tensor(),
                       passed_.strides, passed_.padding, dilations_, transposed_, output_padding(),
                       groups_, result, kKeepDtype);
    if (crops) windows_.unpad(result, y);
    return y;
  }

  // Either gradient may be absent.
  void backward(const Tensor& x, const Tensor& filter, const Tensor& dy, const Tensor& dx,
                const Tensor& dfilter) const {
    if (!dx && !dfilter) return;
    bool pads_x = pads_itself_ && !transposed_;
    Tensor input = !pads_x ? x : dfilter ? windows_.pad(x) : padded_like(x);
    Tensor dinput = dx && !pads_x ? dx : empty_like(input);
    // Results that the mask leaves out still get memory, as the oldest callers of this API give.
    aclnn::ConvolutionBackward(
        pads_itself_ && transposed_ ? windows_.pad(dy) : dy, input, filter, {dy.size(1)},
        passed_.strides, passed_.padding, dilations_, transposed_, output_padding(), groups_,
        {bool(dx), bool(dfilter), false}, kKeepDtype, dinput,
        dfilter ? dfilter : empty_like(filter), empty({dy.size(1)}, dy.dtype));
    if (dx && pads_x) windows_.unpad(dinput, dx);
  }

 private:
  Ints output_padding() const {
    return transposed_ ? passed_.slack() : Ints::filled(passed_.rank(), 0);
  }
  Tensor padded_like(const Tensor& image) const {
    return empty(with_spatial(image, passed_.image), image.dtype);
  }

  int64_t groups_;
  bool transposed_;
  Ints dilations_;
  bool pads_itself_ = false;  // The padding is uneven or too large for aclnn.
  Windows windows_;
  Windows passed_;
};

void zero(std::initializer_list<Tensor> results) {
  for (const Tensor& result : results) {
    if (result) fill(result, 0);
  }
}

bool any_empty(const Tensor& x, const Tensor& filter, const Tensor& y) {
  return x.numel() == 0 || filter.numel() == 0 || y.numel() == 0;
}

void forward(const Tensor& input, const Tensor& filter, const Attributes& given, Output out) {
  Tensor x = given.format.channels_first(input), y = given.format.channels_first(out);
  if (any_empty(x, filter, y)) return zero({y});
  Convolution(x, filter, y, given).forward(x, filter, y);
}

void backward(const Tensor& input, const Tensor& filter, const Tensor& dout,
              const Attributes& given, Output dinput, Output dfilter) {
  Tensor x = given.format.channels_first(input), dy = given.format.channels_first(dout);
  Tensor dx = given.format.channels_first(dinput), dw = dfilter.alloc();
  if (any_empty(x, filter, dy)) return zero({dx, dw});
  Convolution(x, filter, dy, given).backward(x, filter, dy, dx, dw);
}

// conv3d and depthwise_conv2d take the groups before the dilations; conv2d takes them after.
void conv(const Tensor& x, const Tensor& filter, const Ints& strides, const Ints& paddings,
          const std::string& algorithm, int64_t groups, const Ints& dilations,
          const std::string& format, Output out) {
  forward(x, filter, {strides, paddings, algorithm, groups, dilations, ImageFormat(format), false},
          out);
}

void conv_grad(const Tensor& x, const Tensor& filter, const Tensor& dout, const Ints& strides,
               const Ints& paddings, const std::string& algorithm, int64_t groups,
               const Ints& dilations, const std::string& format, Output dx, Output dfilter) {
  backward(x, filter, dout,
           {strides, paddings, algorithm, groups, dilations, ImageFormat(format), false}, dx,
           dfilter);
}

void conv_double_grad(const Tensor& input, const Tensor& filter, const Tensor& dout,
                      const Tensor& ddinput, const Tensor& ddfilter, const Ints& strides,
                      const Ints& paddings, const std::string& algorithm, int64_t groups,
                      const Ints& dilations, const std::string& format_name, Output dinput,
                      Output dfilter, Output ddout) {
  ImageFormat format(format_name);
  Tensor x = format.channels_first(input), dy = format.channels_first(dout);
  Tensor ddx = format.channels_first(ddinput), dx = format.channels_first(dinput);
  Tensor dw = dfilter.alloc(), ddy = format.channels_first(ddout.resize(dout.shape));
  if (any_empty(x, filter, dy) || (!ddx && !ddfilter)) return zero({dx, dw, ddy});

  Convolution op(x, filter, dy, {strides, paddings, algorithm, groups, dilations, format, false});
  if (ddx && ddfilter) {
    op.backward(ddx, ddfilter, dy, dx, dw);
    if (!ddy) return;
    aclnn::Add(op.forward(ddx, filter, empty_like(dy)), op.forward(x, ddfilter, empty_like(dy)), 1,
               ddy);
  } else if (ddx) {
    zero({dx});
    op.backward(ddx, filter, dy, {}, dw);
    if (ddy) op.forward(ddx, filter, ddy);
  } else {
    zero({dw});
    op.backward(x, ddfilter, dy, dx, {});
    if (ddy) op.forward(x, ddfilter, ddy);
  }
}

void conv2d(const Tensor& x, const Tensor& filter, const Ints& strides, const Ints& paddings,
            const std::string& algorithm, const Ints& dilations, int64_t groups,
            const std::string& format, Output out) {
  conv(x, filter, strides, paddings, algorithm, groups, dilations, format, out);
}

void conv2d_grad(const Tensor& x, const Tensor& filter, const Tensor& dout, const Ints& strides,
                 const Ints& paddings, const std::string& algorithm, const Ints& dilations,
                 int64_t groups, const std::string& format, Output dx, Output dfilter) {
  conv_grad(x, filter, dout, strides, paddings, algorithm, groups, dilations, format, dx, dfilter);
}

void conv2d_double_grad(const Tensor& x, const Tensor& filter, const Tensor& dout,
                        const Tensor& ddx, const Tensor& ddfilter, const Ints& strides,
                        const Ints& paddings, const std::string& algorithm, const Ints& dilations,
                        int64_t groups, const std::string& format, Output dx, Output dfilter,
                        Output ddout) {
  conv_double_grad(x, filter, dout, ddx, ddfilter, strides, paddings, algorithm, groups, dilations,
                   format, dx, dfilter, ddout);
}

// The output's shape already holds the output padding and size.
void conv_transpose(const Tensor& x, const Tensor& filter, const Ints& strides,
                    const Ints& paddings, const Ints&, const Ints&, const std::string& algorithm,
                    int64_t groups, const Ints& dilations, const std::string& format, Output out) {
  forward(x, filter, {strides, paddings, algorithm, groups, dilations, ImageFormat(format), true},
          out);
}

void conv_transpose_grad(const Tensor& x, const Tensor& filter, const Tensor& dout,
                         const Ints& strides, const Ints& paddings, const Ints&, const Ints&,
                         const std::string& algorithm, int64_t groups, const Ints& dilations,
                         const std::string& format, Output dx, Output dfilter) {
  backward(x, filter, dout,
           {strides, paddings, algorithm, groups, dilations, ImageFormat(format), true}, dx,
           dfilter);
}

}  // namespace

NPU_KERNEL(conv2d, conv2d, kFloats);
NPU_KERNEL(conv2d_grad, conv2d_grad, kFloats);
NPU_KERNEL(conv2d_double_grad, conv2d_double_grad, kFloats);
NPU_KERNEL(depthwise_conv2d, conv, kFloats);
NPU_KERNEL(depthwise_conv2d_grad, conv_grad, kFloats);
NPU_KERNEL(conv3d, conv, kFloats);
NPU_KERNEL(conv3d_grad, conv_grad, kFloats);
NPU_KERNEL(conv3d_double_grad, conv_double_grad, kFloats);
NPU_KERNEL(conv2d_transpose, conv_transpose, kFloats);
NPU_KERNEL(conv2d_transpose_grad, conv_transpose_grad, kFloats);
NPU_KERNEL(depthwise_conv2d_transpose, conv_transpose, kFloats);
NPU_KERNEL(depthwise_conv2d_transpose_grad, conv_transpose_grad, kFloats);
NPU_KERNEL(conv3d_transpose, conv_transpose, kFloats);
NPU_KERNEL(conv3d_transpose_grad, conv_transpose_grad, kFloats);

}  // namespace npu
