#include "kernels/common/join.h"

#include "kernels/common/indexing.h"

namespace npu {
namespace {

// The pieces that hold elements, once they are known to make up `whole`.
Tensors checked_pieces(const Tensor& whole, const Tensors& pieces, int64_t axis) {
  Tensors filled;
  int64_t total = 0;
  for (const Tensor& piece : pieces) {
    if (piece.numel() == 0) continue;
    require(piece.rank() == whole.rank() && piece.shape.with(axis, whole.size(axis)) == whole.shape,
            "a tensor of shape ", piece.shape, " is no part of ", whole.shape, " along axis ",
            axis);
    total += piece.size(axis);
    filled.push_back(piece);
  }
  require(total == whole.size(axis), "parts of total size ", total, " do not make up axis ", axis,
          " of ", whole.shape);
  return filled;
}

// Gives the tensors a dtype and a rank that aclnn takes, and returns where the axis then is.
int64_t fit(Tensor& whole, Tensors& pieces, int64_t axis) {
  bool deep = whole.rank() + is_complex(whole.dtype) > kMostAxes;
  auto fitted = [&](const Tensor& x) {
    return as_reals(deep ? x.reshape({x.shape.slice(0, axis).product(), x.shape[axis], -1}) : x);
  };
  whole = fitted(whole);
  for (Tensor& piece : pieces) piece = fitted(piece);
  return deep ? 1 : axis;
}

}  // namespace

Tensor join_into(const Tensor& whole, const Tensors& pieces, int64_t axis) {
  axis = wrap_axis(axis, whole.rank());
  if (whole.numel() == 0) return whole;
  Tensors filled = checked_pieces(whole, pieces, axis);
  for (const Tensor& piece : filled) {
    require(piece.dtype == whole.dtype, "cannot join ", piece.dtype, " and ", whole.dtype);
  }
  if (filled.size() == 1) return copy(whole, filled[0]);
  Tensor target = whole;
  axis = fit(target, filled, axis);
  aclnn::Cat(filled, axis, target);
  return whole;
}

Tensor join(const Tensors& pieces, int64_t axis) {
  int64_t total = 0;
  for (const Tensor& piece : pieces) total += piece.size(axis);
  return join_into(empty(pieces[0].shape.with(axis, total), pieces[0].dtype), pieces, axis);
}

void split_into(const Tensors& pieces, const Tensor& whole, int64_t axis) {
  axis = wrap_axis(axis, whole.rank());
  if (whole.numel() == 0) return;
  Tensors filled = checked_pieces(whole, pieces, axis);
  Ints sizes;
  for (const Tensor& piece : filled) sizes.push_back(piece.size(axis));
  auto wanted = [](const Tensor& piece) { return bool(piece); };
  if (filled.size() > 1 && std::all_of(filled.begin(), filled.end(), wanted)) {
    Tensor source = whole;
    axis = fit(source, filled, axis);
    aclnn::SplitWithSize(source, sizes, axis, filled);
    return;
  }
  for (int64_t i = 0, start = 0; i < sizes.size(); start += sizes[i++]) {
    if (filled[i]) copy(filled[i], whole.narrow(axis, start, sizes[i]));
  }
}

}  // namespace npu
