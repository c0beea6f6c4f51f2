// Sampling an image at the points of a grid, and unfolding its windows into columns.
#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"
#include "kernels/common/reduction.h"
#include "kernels/common/sequences.h"
#include "kernels/common/windows.h"

namespace npu {
namespace {

// aclnn's number for a mode.
int64_t code_of(const std::string& mode, std::initializer_list<const char*> modes) {
  auto found = std::find(modes.begin(), modes.end(), mode);
  require(found != modes.end(), "grid_sample has no mode ", mode);
  return found - modes.begin();
}
int64_t filter_code(const std::string& mode) { return code_of(mode, {"bilinear", "nearest"}); }
int64_t padding_code(const std::string& mode) {
  return code_of(mode, {"zeros", "border", "reflection"});
}

void check_indexable(const Tensor& x) {
  if (spatial(x).product() >= INT32_MAX) fall_back("aclnn samples planes of under 2**31 elements");
}

void grid_sample(const Tensor& x, const Tensor& grid, const std::string& mode,
                 const std::string& padding, bool align_corners, Output out) {
  if (x.numel() == 0) return void(fill(out.alloc(), 0));
  check_indexable(x);
  (x.rank() == 4 ? aclnn::GridSampler2D : aclnn::GridSampler3D)(
      x, grid, filter_code(mode), padding_code(padding), align_corners, out);
}

void grid_sample_grad(const Tensor& x, const Tensor& grid, const Tensor& dout,
                      const std::string& mode, const std::string& padding, bool align_corners,
                      Output dx, Output dgrid) {
  if (x.numel() == 0 || dout.numel() == 0) {
    if (dx) fill(dx.alloc(), 0);
    if (dgrid) fill(dgrid.alloc(), 0);
    return;
  }
  check_indexable(x);
  (x.rank() == 4 ? aclnn::GridSampler2DBackward : aclnn::GridSampler3DBackward)(
      dout, x, grid, filter_code(mode), padding_code(padding), align_corners,
      {bool(dx), bool(dgrid)}, dx ? dx.alloc() : empty_like(x),
      dgrid ? dgrid.alloc() : empty_like(grid));
}

void affine_grid(const Tensor& theta, const Ints& shape, bool align_corners, Output out) {
  Ints batch = {theta.size(0)}, sizes = shape.slice(2);
  out.resize(batch + sizes + Ints{sizes.size()});
  aclnn::AffineGrid(theta, shape.with(0, batch[0]), align_corners, out);
}

void affine_grid_grad(const Tensor& dgrid, const Ints&, bool align_corners, Output dtheta) {
  Ints sizes = dgrid.shape.slice(1, -1);
  int64_t batch = dgrid.size(0), rank = sizes.size(), points = sizes.product();
  // The untransformed grid in homogeneous coordinates, with the last axis first.
  Tensor base = full(sizes + Ints{rank + 1}, 1, DType::Float32);
  for (int64_t axis = 0; axis < rank; ++axis) {
    double step = 2.0 / std::max<int64_t>(sizes[axis] - align_corners, 1);
    Tensor line = (cast(positions(sizes[axis]), DType::Float32) - (sizes[axis] - 1) / 2.0) * step;
    copy(base.select(-1, rank - 1 - axis),
         line.view(Ints::filled(rank, 1).with(axis, sizes[axis])));
  }
  Tensor rows = widen(dgrid).reshape({batch, points, rank});
  dtheta.resize({batch, rank, rank + 1})
      .assign(matmul(transposed(rows), base.view({points, rank + 1})));
}

// The windows of unfold and fold. Their paddings are top, left, bottom and right.
class Patches {
 public:
  Patches(const Ints& image, const Ints& kernel, const Ints& strides, const Ints& paddings,
          const Ints& dilations)
      : kernel_(kernel), dilations_(dilations), uneven_(paddings.slice(0, 2) != paddings.slice(2)) {
    windows_ = {image, {}, {}, strides, paddings.slice(0, 2)};
    for (int axis = 0; axis < 2; ++axis) {
      int64_t extent = (kernel[axis] - 1) * dilations[axis] + 1;
      int64_t room = image[axis] + paddings[axis] + paddings[axis + 2] - extent;
      require(room >= 0 && strides[axis] > 0, "no window of ", kernel, " fits into ", image);
      windows_.extents.push_back(extent);
      windows_.counts.push_back(room / strides[axis] + 1);
      uneven_ |= paddings[axis] < 0;
    }
  }

  int64_t count() const { return windows_.counts.product(); }

  void unfold(const Tensor& x, const Tensor& columns) const {
    if (kFloats.has(x.dtype)) {
      aclnn::Im2col(uneven_ ? windows_.pad(x) : x, kernel_, dilations_, padding(), windows_.strides,
                    columns);
    } else {
      Tensor patches = view_of(windows_.pad(x));
      copy(columns.view(patches.shape), patches);
    }
  }

  void fold(const Tensor& columns, const Tensor& x) const {
    if (!kFloats.has(x.dtype)) return fold_by_taps(columns, x);
    Tensor sums = uneven_ ? empty(with_spatial(x, windows_.covered()), x.dtype) : x;
    aclnn::Im2colBackward(columns, spatial(sums), kernel_, dilations_, padding(), windows_.strides,
                          sums);
    if (uneven_) windows_.unpad(sums, x);
  }

 private:
  // [batch, channel, kernel row, kernel column, row, column] of a padded image.
  Tensor view_of(Tensor padded) const {
    int64_t row = padded.strides[2];
    padded.shape = with_spatial(padded, kernel_ + windows_.counts);
    padded.strides =
        padded.strides.slice(0, 2) +
        Ints{row * dilations_[0], dilations_[1], row * windows_.strides[0], windows_.strides[1]};
    return padded;
  }

  void fold_by_taps(const Tensor& columns, const Tensor& x) const {
    Tensor sums = zeros(with_spatial(x, windows_.covered()), x.dtype);
    Tensor patches = view_of(sums), terms = columns.reshape(patches.shape);
    for (int64_t tap = 0; tap < kernel_.product(); ++tap) {
      auto at_tap = [&](const Tensor& all) {
        return all.select(2, tap / kernel_[1]).select(2, tap % kernel_[1]);
      };
      aclnn::Add(at_tap(patches), at_tap(terms), 1, at_tap(patches));
    }
    windows_.unpad(sums, x);
  }

  Ints padding() const { return uneven_ ? Ints{0, 0} : windows_.padding; }

  Ints kernel_;
  Ints dilations_;
  bool uneven_;
  Windows windows_;
};

void unfold(const Tensor& x, const Ints& kernel, const Ints& strides, const Ints& paddings,
            const Ints& dilations, Output out) {
  if (x.numel() == 0) return void(fill(out.alloc(), 0));
  Patches(spatial(x), kernel, strides, paddings, dilations).unfold(x, out.alloc());
}

void unfold_grad(const Tensor&, const Tensor& dout, const Ints& kernel, const Ints& strides,
                 const Ints& paddings, const Ints& dilations, Output dinput) {
  Tensor dx = dinput.alloc();
  if (dx.numel() != 0) Patches(spatial(dx), kernel, strides, paddings, dilations).fold(dout, dx);
}

void fold(const Tensor& x, const Ints& size, const Ints& kernel, const Ints& strides,
          const Ints& paddings, const Ints& dilations, Output out) {
  Patches(size, kernel, strides, paddings, dilations).fold(x, out.alloc());
}

void fold_grad(const Tensor&, const Tensor& dout, const Ints& size, const Ints& kernel,
               const Ints& strides, const Ints& paddings, const Ints& dilations, Output dx) {
  Patches(size, kernel, strides, paddings, dilations).unfold(dout, dx.alloc());
}

// As unfold, but with a row for each window. Each image is a sequence.
void im2sequence(const Tensor& x, const Tensor& sizes, const Ints& kernel, const Ints& strides,
                 const Ints& paddings, const Ints&, Output out) {
  if (sizes && x.size(0) > 1) fall_back("images of different sizes");
  Patches patches(spatial(x), kernel, strides, paddings, {1, 1});
  Tensor columns = empty({x.size(0), x.size(1) * kernel.product(), patches.count()}, x.dtype);
  patches.unfold(x, columns);
  out.resize({x.size(0) * patches.count(), columns.size(1)}).assign(transposed(columns));
  set_lod(out, even_lod(x.size(0), patches.count()));
}

void im2sequence_grad(const Tensor& x, const Tensor&, const Tensor& dout, const Ints& kernel,
                      const Ints& strides, const Ints& paddings, const Ints&, Output dx) {
  Patches patches(spatial(x), kernel, strides, paddings, {1, 1});
  patches.fold(transposed(dout.reshape({x.size(0), patches.count(), dout.size(1)})), dx.alloc());
}

}  // namespace

NPU_KERNEL(grid_sample, grid_sample, kAllFloats);
NPU_KERNEL(grid_sample_grad, grid_sample_grad, kAllFloats);
NPU_KERNEL(affine_grid, affine_grid, kFloats);
NPU_KERNEL(affine_grid_grad, affine_grid_grad, kFloats);
NPU_KERNEL(unfold, unfold, kAllFloats);
NPU_KERNEL(unfold_grad, unfold_grad, kAllFloats);
NPU_KERNEL(im2sequence, im2sequence, kAllFloats);
NPU_KERNEL(im2sequence_grad, im2sequence_grad, kAllFloats);
NPU_KERNEL(fold, fold, kAllFloats | kComplexes);
NPU_KERNEL(fold_grad, fold_grad, kAllFloats | kComplexes);

}  // namespace npu
