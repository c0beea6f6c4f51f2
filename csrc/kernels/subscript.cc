// Kernels behind x[tensor] and x[tensor] = value.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

// One integer index for each axis: a mask stands for the coordinates of its set elements.
Tensors integer_indices(const Tensor& x, const Tensors& indices) {
  Tensors result;
  for (const Tensor& index : indices) {
    if (index.dtype != DType::Bool) {
      result.push_back(index);
      continue;
    }
    int64_t axis = result.size();
    require(index.shape == x.shape.slice(axis, axis + index.rank()), "a mask of shape ",
            index.shape, " does not fit ", x.shape, " at axis ", axis);
    for (const Tensor& column : columns(coordinates(index, count_set(index)))) {
      result.push_back(column);
    }
  }
  return result;
}

bool selects_nothing(const Tensors& indices) {
  return std::any_of(indices.begin(), indices.end(), [](auto& x) { return x.numel() == 0; });
}

void index_put(const Tensor& x, const Tensors& indices, const Tensor& value, bool accumulate,
               Output out) {
  Tensors at = integer_indices(x, indices);
  Tensor result = copy(out.alloc(), x);
  if (x.numel() == 0 || selects_nothing(at)) return;
  check_bounds(x, 0, at);
  (accumulate ? add_at : put_at)(result, 0, at, value);
}

void index_put_grad(const Tensor&, const Tensors& indices, const Tensor&, const Tensor& dout,
                    bool accumulate, Output dx, Output dvalue) {
  Tensors at = integer_indices(dout, indices);
  bool untouched = dout.numel() == 0 || selects_nothing(at);
  if (dvalue) {
    assign_value_gradient(dvalue, untouched ? empty({0}, dout.dtype) : take_at(dout, 0, at));
  }
  if (!dx) return;
  Tensor kept = copy(dx.alloc(), dout);
  if (!accumulate && !untouched) put_at(kept, 0, at, zeros({}, dout.dtype));
}

// The index_elementwise kernels get x[slices, indices] as numbers that describe x's memory.
struct Subscript {
  // The shape of the selection, and its strides, which are 0 along the indices' axes.
  const Ints& shape;
  const Ints& strides;
  // The extents of the indexed axes, then -1, then the indices' shape padded with ones.
  const Ints& index_dims;
  // Of the indexed axes, in bytes.
  const Ints& index_strides;
  int64_t byte_offset;
};

Tensor part_of(const Tensor& x, const Ints& shape, const Ints& strides, int64_t byte_offset) {
  require(shape.size() == strides.size(), "strides ", strides, " do not fit shape ", shape);
  Tensor view = x;
  view.shape = shape;
  view.strides = strides;
  view.offset += byte_offset / size_of(x.dtype);
  Tensor part = view, whole = x;
  make_strides_positive(part);
  make_strides_positive(whole);
  require(part.numel() == 0 || (part.offset >= whole.offset &&
                                part.offset + part.span() <= whole.offset + whole.span()),
          "a subscript reaches outside its tensor");
  return view;
}

// A subscript as a view of x with the indexed axes in place, and the indices for them.
struct Selected {
  Selected(const Tensor& x, const Tensors& tensors, const Subscript& subscript) {
    int64_t count = tensors.size(), bytes = size_of(x.dtype), rank = subscript.shape.size();
    Ints padded = subscript.index_dims.slice(count + 1, count + 1 + rank);
    if (padded.size() != rank) padded = tensors[0].shape;
    require(padded.size() == rank && subscript.strides.size() == rank &&
                subscript.index_dims.size() >= count && subscript.index_strides.size() >= count,
            "indices of shape ", padded, " do not fit a selection of shape ", subscript.shape);
    int64_t end = rank;
    while (end > 0 && padded[end - 1] == 1) --end;
    while (axis < end && padded[axis] == 1) ++axis;
    Ints steps = subscript.index_strides.slice(0, count);
    for (int64_t& step : steps) step /= bytes;
    const Ints &shape = subscript.shape, &strides = subscript.strides;
    view =
        part_of(x, shape.slice(0, axis) + subscript.index_dims.slice(0, count) + shape.slice(end),
                strides.slice(0, axis) + steps + strides.slice(end), subscript.byte_offset);
    for (const Tensor& index : tensors) indices.push_back(index.reshape(padded.slice(axis, end)));
  }

  Tensor take(const Tensor& to = {}) const {
    check_bounds(view, axis, indices);
    return take_at(view, axis, indices, to);
  }
  void put(const Tensor& values) const {
    check_bounds(view, axis, indices);
    put_at(view, axis, indices, values);
  }

  Tensor view;
  int64_t axis = 0;
  Tensors indices;
};

void get(const Tensor& x, const Tensors& indices, const Ints& shape, const Ints& strides,
         const Ints& index_dims, const Ints& index_strides, int64_t offset, bool, bool,
         Output out) {
  Tensor result = out.resize(shape).alloc();
  if (result.numel() == 0) return;
  Selected(x, indices, {shape, strides, index_dims, index_strides, offset}).take(result);
}

void get_grad(const Tensor&, const Tensors& indices, const Tensor& dout, const Ints& shape,
              const Ints& strides, const Ints& index_dims, const Ints& index_strides,
              int64_t offset, bool accumulate, bool, Output dx) {
  Tensor sums = fill(dx.alloc(), 0);
  if (dout.numel() == 0) return;
  Selected at(sums, indices, {shape, strides, index_dims, index_strides, offset});
  (accumulate ? add_at : put_at)(at.view, at.axis, at.indices, dout);
}

// out = x after `write`. A subscript's strides are those of x as it lies in memory, so where x is
// a view, the writing is done in a copy with the same gaps.
template <class Write>
void update(const Tensor& x, const Output& out, Write write) {
  Tensor result = out.alloc(), staged = result;
  if (!x.is_contiguous() && !result.is(x)) {
    staged = empty({x.span()}, x.dtype);
    staged.shape = x.shape;
    staged.strides = x.strides;
  }
  write(copy(staged, x));
  copy(result, staged);
}

void put_tensor(const Tensor& x, const Tensors& indices, const Tensor& value, const Ints& shape,
                const Ints& strides, const Ints& index_dims, const Ints& index_strides,
                int64_t offset, Output out) {
  update(x, out, [&](const Tensor& target) {
    if (x.numel() == 0 || shape.product() == 0) return;
    Selected(target, indices, {shape, strides, index_dims, index_strides, offset}).put(value);
  });
}

void put_scalar(const Tensor& x, const Tensors& indices, const Scalar& value, const Ints& shape,
                const Ints& strides, const Ints& index_dims, const Ints& index_strides,
                int64_t offset, Output out) {
  if (indices.size() != 1 || indices[0].dtype != DType::Bool) {
    return put_tensor(x, indices, full({}, value, x.dtype), shape, strides, index_dims,
                      index_strides, offset, out);
  }
  // A single mask comes expanded to the shape of the slices that it applies to.
  update(x, out, [&](const Tensor& target) {
    Tensor slices = part_of(target, shape, strides, offset);
    copy(slices, masked_fill(slices, indices[0], value));
  });
}

void put_scalar_grad(const Tensor&, const Tensors& indices, const Tensor& dout, const Ints& shape,
                     const Ints& strides, const Ints& index_dims, const Ints& index_strides,
                     int64_t offset, Output dx) {
  if (!dx) return;
  put_scalar(contiguous(dout), indices, 0, shape, strides, index_dims, index_strides, offset, dx);
}

void put_tensor_grad(const Tensor& x, const Tensors& indices, const Tensor&, const Tensor& dout,
                     const Ints& shape, const Ints& strides, const Ints& index_dims,
                     const Ints& index_strides, int64_t offset, Output dx, Output dvalue) {
  if (dvalue) {
    Tensor assigned = empty(shape, dout.dtype);
    if (assigned.numel() > 0) {
      Selected(contiguous(dout), indices, {shape, strides, index_dims, index_strides, offset})
          .take(assigned);
    }
    assign_value_gradient(dvalue, assigned);
  }
  put_scalar_grad(x, indices, dout, shape, strides, index_dims, index_strides, offset, dx);
}

}  // namespace

NPU_KERNEL(index_put, index_put, kAllTypes);
NPU_KERNEL(index_put_grad, index_put_grad, kAllTypes);
NPU_KERNEL(index_elementwise_get, get, kAllTypes);
NPU_KERNEL(index_elementwise_get_grad, get_grad, kAllTypes);
NPU_KERNEL(index_elementwise_put, put_scalar, kAllTypes);
NPU_KERNEL(index_elementwise_put_grad, put_scalar_grad, kAllTypes);
NPU_KERNEL(index_elementwise_put_with_tensor, put_tensor, kAllTypes);
NPU_KERNEL(index_elementwise_put_with_tensor_grad, put_tensor_grad, kAllTypes);

}  // namespace npu
