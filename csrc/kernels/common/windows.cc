#include "kernels/common/windows.h"

namespace npu {
namespace {

// ConstantPadNd's pairs, which start at the last axis.
Ints margins(const Windows& windows, int64_t sign) {
  Ints covered = windows.covered(), pairs;
  for (int64_t axis = windows.rank() - 1; axis >= 0; --axis) {
    pairs.push_back(sign * windows.padding[axis]);
    pairs.push_back(sign * (covered[axis] - windows.padding[axis] - windows.image[axis]));
  }
  return pairs;
}

}  // namespace

Ints leading_padding(const Ints& paddings, const std::string& algorithm, const Ints& sizes,
                     const Ints& kernel, const Ints& strides) {
  int64_t rank = sizes.size();
  require(kernel.size() == rank && strides.size() == rank, "the kernel ", kernel, " and strides ",
          strides, " must have an item for each of ", rank, " spatial axes");
  require(paddings.size() == rank || paddings.size() == 2 * rank, "the paddings ", paddings,
          " must have one or two items for each of ", rank, " spatial axes");
  Ints leading = Ints::filled(rank, 0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    require(strides[axis] > 0 && kernel[axis] > 0, "the kernel ", kernel, " and strides ", strides,
            " must be positive");
    if (algorithm == "SAME") {
      int64_t last_start = (sizes[axis] - 1) / strides[axis] * strides[axis];
      leading[axis] = std::max<int64_t>(last_start + kernel[axis] - sizes[axis], 0) / 2;
    } else if (algorithm != "VALID") {
      leading[axis] = paddings[axis * (paddings.size() / rank)];
    }
  }
  return leading;
}

Ints Windows::covered() const {
  Ints result = extents;
  for (int64_t axis = 0; axis < rank(); ++axis) result[axis] += (counts[axis] - 1) * strides[axis];
  return result;
}

Ints Windows::slack() const {
  Ints result = covered();
  for (int64_t axis = 0; axis < rank(); ++axis) {
    result[axis] = image[axis] + 2 * padding[axis] - result[axis];
  }
  return result;
}

Tensor Windows::pad(const Tensor& x, const Scalar& value) const {
  Tensor padded = empty(with_spatial(x, covered()), x.dtype);
  return aclnn::ConstantPadNd(x, margins(*this, 1), value, padded);
}

void Windows::unpad(const Tensor& padded, const Tensor& out) const {
  aclnn::ConstantPadNd(padded, margins(*this, -1), 0, out);
}

Windows Windows::over_padded() const {
  return {covered(), counts, extents, strides, Ints::filled(rank(), 0)};
}

}  // namespace npu
