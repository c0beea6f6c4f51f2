// Windows that slide over the spatial axes of an image: what convolution and pooling share.
#pragma once

#include "launch/kernel.h"

namespace npu {

// Paddle's data formats. aclnn takes the channels first, so the others pass as permuted views.
class ImageFormat {
 public:
  explicit ImageFormat(const std::string& name)
      : channels_last_(name == "NWC" || name == "NLC" || name == "NHWC" || name == "NDHWC") {}

  Tensor channels_first(const Tensor& x) const {
    return channels_last_ && x.rank() ? x.movedim(-1, 1) : x;
  }
  // Allocates the output.
  Tensor channels_first(const Output& out) const { return channels_first(out.alloc()); }
  // The shape, in this format, of an image whose channels come first.
  Ints shape_of(const Ints& shape) const {
    return channels_last_ ? Ints{shape[0]} + shape.slice(2) + Ints{shape[1]} : shape;
  }

 private:
  bool channels_last_;
};

inline Ints spatial(const Tensor& x) { return x.shape.slice(2); }
// The batch and channels of x, with other spatial extents.
inline Ints with_spatial(const Tensor& x, const Ints& sizes) { return x.shape.slice(0, 2) + sizes; }
// A view of an image with one more spatial axis, of extent 1, if it has only two.
inline Tensor as_volume(const Tensor& x) { return x.rank() == 4 ? x.unsqueeze(2) : x; }

// The padding before each axis, from Paddle's attributes. That after it follows from the number
// of windows.
Ints leading_padding(const Ints& paddings, const std::string& algorithm, const Ints& sizes,
                     const Ints& kernel, const Ints& strides);

// Along each axis of an image, `counts` windows, of which the first starts `padding` before it.
struct Windows {
  int64_t rank() const { return image.size(); }
  // The extent that the windows cover, padding included.
  Ints covered() const;
  // What the windows leave over of an image that is padded equally on both sides.
  Ints slack() const;

  // For padding that aclnn cannot express: the image padded or cut to what the windows cover.
  Tensor pad(const Tensor& x, const Scalar& value = 0) const;
  // The reverse, and so the gradient, of `pad`.
  void unpad(const Tensor& padded, const Tensor& out) const;
  // The same windows over the result of `pad`.
  Windows over_padded() const;

  Ints image;
  Ints counts;
  Ints extents;
  Ints strides;
  Ints padding;
};

}  // namespace npu
