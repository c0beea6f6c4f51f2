// A convolution whose taps are moved by offsets: sampling at those points, then a matrix product.
#include "kernels/common/matmul.h"
#include "kernels/common/reduction.h"
#include "kernels/common/windows.h"

namespace npu {
namespace {

constexpr int64_t kBilinear = 0, kZeros = 0;

// Each deformable group of each image is sampled as an image of its own, in float32.
struct Samples {
  Samples(const Tensor& x, const Tensor& offset, const Tensor& mask, const Ints& kernel,
          const Ints& strides, const Ints& paddings, const Ints& dilations, int64_t groups) {
    int64_t count = x.size(0) * groups;
    Ints result = spatial(offset), points = {kernel.product(), result.product()};
    images = widen(x).reshape(Ints{count, x.size(1) / groups} + spatial(x));
    offset_shape = Ints{count} + kernel + Ints{2} + result;
    Tensor offsets = widen(offset).reshape(offset_shape);
    grid = empty(Ints{count} + points + Ints{2}, DType::Float32);
    for (int64_t axis = 0; axis < 2; ++axis) {
      Tensor taps =
          (positions(kernel[axis]) * dilations[axis]).view(Ints::filled(4 - axis, 1).with(0, -1));
      Tensor starts =
          (positions(result[axis]) * strides[axis]).view(Ints::filled(2 - axis, 1).with(0, -1));
      Tensor places = offsets.select(3, axis) + cast(taps + starts, DType::Float32);
      aclnn::Subs((places + (0.5 - paddings[axis])) * scale(axis), 1, 1, coordinate(grid, axis));
    }
    values = empty(with_spatial(images, points), DType::Float32);
    aclnn::GridSampler2D(images, grid, kBilinear, kZeros, false, values);
    if (mask) weights = widen(mask).reshape(Ints{count, 1} + points);
  }

  // From pixels to the grid's units.
  double scale(int64_t axis) const { return 2.0 / images.size(2 + axis); }
  // What a grid holds for one axis of the image, in the shape of that axis's offsets.
  Tensor coordinate(const Tensor& points, int64_t axis) const {
    return points.select(-1, 1 - axis).view(offset_shape.slice(0, 3) + offset_shape.slice(4));
  }
  Tensor masked(const Tensor& x) const { return weights ? x * weights : x; }
  // A matrix for each image and each group of the filter.
  Tensor columns(int64_t batch, int64_t groups) const {
    return masked(values).view({batch, groups, -1, values.size(-1)});
  }

  Ints offset_shape;
  Tensor images, grid, values, weights;
};

Tensor matrices_of(const Tensor& filter, int64_t groups) {
  return widen(filter).reshape({groups, filter.size(0) / groups, -1});
}

void deformable_conv(const Tensor& x, const Tensor& offset, const Tensor& filter,
                     const Tensor& mask, const Ints& strides, const Ints& paddings,
                     const Ints& dilations, int64_t deformable_groups, int64_t groups, int64_t,
                     Output out) {
  if (x.numel() == 0 || filter.numel() == 0) return void(fill(out.alloc(), 0));
  Samples samples(x, offset, mask, spatial(filter), strides, paddings, dilations,
                  deformable_groups);
  out.assign(matmul(matrices_of(filter, groups), samples.columns(x.size(0), groups)));
}

void deformable_conv_grad(const Tensor& x, const Tensor& offset, const Tensor& filter,
                          const Tensor& mask, const Tensor& dout, const Ints& strides,
                          const Ints& paddings, const Ints& dilations, int64_t deformable_groups,
                          int64_t groups, int64_t, Output dx, Output doffset, Output dfilter,
                          Output dmask) {
  if (x.numel() == 0 || filter.numel() == 0) fall_back("the input is empty");
  Samples samples(x, offset, mask, spatial(filter), strides, paddings, dilations,
                  deformable_groups);
  Tensor matrices = matrices_of(filter, groups);
  Tensor dy = widen(dout).reshape({x.size(0), groups, matrices.size(1), -1});
  if (dfilter) {
    dfilter.assign(matmul_to(dy, transposed(samples.columns(x.size(0), groups)), matrices.shape));
  }
  Tensor dvalues = matmul(transposed(matrices), dy).view(samples.values.shape);
  if (dmask && mask) dmask.assign(sum_over(dvalues * samples.values, {1}));
  if (!dx && !doffset) return;

  Tensor dimages = empty_like(samples.images), dgrid = empty_like(samples.grid);
  aclnn::GridSampler2DBackward(samples.masked(dvalues), samples.images, samples.grid, kBilinear,
                               kZeros, false, {bool(dx), bool(doffset)}, dimages, dgrid);
  dx.assign(dimages);
  if (!doffset) return;
  Tensor doffsets = doffset.alloc().view(samples.offset_shape);
  for (int64_t axis = 0; axis < 2; ++axis) {
    aclnn::Muls(samples.coordinate(dgrid, axis), samples.scale(axis), doffsets.select(3, axis));
  }
}

}  // namespace

NPU_KERNEL(deformable_conv, deformable_conv, kFloats);
NPU_KERNEL(deformable_conv_grad, deformable_conv_grad, kFloats);

}  // namespace npu
