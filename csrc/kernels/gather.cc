// Kernels that read or write the slices that an index tensor names.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

// Paddle also takes a vector of indices as one column.
Tensor index_vector(const Tensor& index) {
  require(index.rank() < 2 || (index.rank() == 2 && index.size(1) <= 1),
          "the index must be a vector, not of shape ", index.shape);
  return index.rank() == 2 ? index.reshape({index.numel()}) : index;
}

// The slices at an index of any rank up to 2, with that axis as a vector's.
Tensor as_slices(const Tensor& values, const Ints& shape, int64_t axis, const Tensor& index) {
  return values.reshape(shape.with(axis, index.numel()));
}

Tensors flat(const Tensor& index) { return {index_vector(index).reshape({index.numel()})}; }

void index_select(const Tensor& x, const Tensor& index, int64_t axis, Output out) {
  check_bounds(x, axis, {index});
  take_at(x, wrap_axis(axis, x.rank()), flat(index), out.alloc());
}

void index_select_grad(const Tensor& x, const Tensor& index, const Tensor& dout, int64_t axis,
                       Output dx) {
  Tensor sums = fill(dx.alloc(), 0);
  if (dout.numel() == 0) return;
  add_at(sums, wrap_axis(axis, x.rank()), flat(index), as_slices(dout, x.shape, axis, index));
}

void gather(const Tensor& x, const Tensor& index, const Scalar& axis, Output out) {
  // Paddle's shape is for axis 0 when the axis comes from a tensor, as it does in static graphs.
  int64_t along = wrap_axis(axis.integer(), x.rank());
  out.resize(x.shape.slice(0, along) + index_vector(index).shape + x.shape.slice(along + 1));
  index_select(x, index, along, out);
}

void gather_grad(const Tensor& x, const Tensor& index, const Tensor& dout, const Scalar& axis,
                 Output dx) {
  index_select_grad(x, index, dout, axis.integer(), dx);
}

void index_add(const Tensor& x, const Tensor& index, const Tensor& values, int64_t axis,
               Output out) {
  Tensor sums = copy(out.alloc(), x);
  if (values.numel() == 0) return;
  check_bounds(x, axis, {index});
  add_at(sums, wrap_axis(axis, x.rank()), flat(index), as_slices(values, x.shape, axis, index));
}

void index_add_grad(const Tensor& index, const Tensor&, const Tensor& dout, int64_t axis, Output dx,
                    Output dvalues) {
  if (dvalues && index.numel() == 0) fill(dvalues.alloc(), 0);
  if (dvalues && index.numel() > 0) index_select(dout, index, axis, dvalues);
  dx.assign(dout);
}

// Rows of updates beyond the number of indices are not used.
Tensor used_rows(const Tensor& updates, const Tensor& index) {
  return index.rank() == 0 ? updates : updates.narrow(0, 0, index.numel());
}

void scatter(const Tensor& x, const Tensor& index, const Tensor& updates, bool overwrite,
             Output out) {
  Tensor values = out.aliases(updates) ? clone(updates) : updates, result = copy(out.alloc(), x);
  if (index.numel() == 0 || updates.numel() == 0) return;
  check_bounds(x, 0, {index});
  values = as_slices(used_rows(values, index), x.shape, 0, index);
  put_at(result, 0, flat(index), overwrite ? values : zeros({}, x.dtype));
  if (!overwrite) add_at(result, 0, flat(index), values);
}

void scatter_grad(const Tensor& index, const Tensor&, const Tensor& dout, bool, Output dx,
                  Output dupdates) {
  if (Tensor rows = dupdates.alloc(); rows.numel() > 0 && dupdates) {
    Tensor used = used_rows(rows, index);
    if (used.numel() < rows.numel()) fill(rows, 0);
    take_at(dout, 0, flat(index), used);
  }
  if (dx) put_at(copy(dx.alloc(), dout), 0, flat(index), zeros({}, dout.dtype));
}

// Each row of the index holds coordinates. A row of none names the whole tensor.
void gather_nd(const Tensor& x, const Tensor& index, Output out) {
  Tensor result = out.alloc();
  check_bounds(x, 0, columns(index));
  index.size(-1) == 0 ? copy(result, x) : take_at(x, 0, columns(index), result);
}

void add_at_rows(const Tensor& sums, const Tensor& index, const Tensor& values) {
  if (values.numel() == 0) return;
  if (index.size(-1) == 0) {
    aclnn::Add(sums, sum_to(values, sums.shape), 1, sums);
  } else {
    Ints shape = index.shape.slice(0, -1) + sums.shape.slice(index.size(-1));
    add_at(sums, 0, columns(index), values.reshape(shape));
  }
}

void gather_nd_grad(const Tensor&, const Tensor& index, const Tensor& dout, Output dx) {
  add_at_rows(fill(dx.alloc(), 0), index, dout);
}

void scatter_nd_add(const Tensor& x, const Tensor& index, const Tensor& updates, Output out) {
  check_bounds(x, 0, columns(index));
  add_at_rows(copy(out.alloc(), x), index, updates);
}

void scatter_nd_add_grad(const Tensor& index, const Tensor&, const Tensor& dout, Output dx,
                         Output dupdates) {
  if (dupdates) gather_nd(dout, index, dupdates);
  dx.assign(dout);
}

Tensors samples(const Tensor& x, const Tensor& index) {
  return {positions(index.size(0)).unsqueeze(1), in_range(index, x.size(1))};
}

void index_sample(const Tensor& x, const Tensor& index, Output out) {
  take_at(x, 0, samples(x, index), out.alloc());
}

void index_sample_grad(const Tensor& x, const Tensor& index, const Tensor& dout, Output dx) {
  add_at(fill(dx.alloc(), 0), 0, samples(x, index), dout);
}

void nonzero(const Tensor& x, Output out) {
  Tensor mask = x.dtype == DType::Bool ? x : x != 0;
  Tensor rows = coordinates(mask, count_set(mask));
  // A copy, since the rows lie in a buffer that has room for every element.
  copy(out.resize(rows.shape).retype(DType::Int64).alloc(), rows);
}

void masked_select(const Tensor& x, const Tensor& mask, Output out) {
  Ints shape = broadcast_shapes(x.shape, mask.shape);
  Tensor values = x.expand(shape).reshape({shape.product()});
  Tensor chosen = mask.expand(shape).reshape(values.shape);
  Tensor result = out.resize({count_set(chosen)}).alloc();
  if (result.numel() == 0) return;
  if (is_complex(x.dtype)) {
    take_at(values, 0, columns(coordinates(chosen, result.numel())), result);
  } else {
    Tensor roomy = aclnn::MaskedSelect(values, chosen, empty_like(values));
    copy(result, roomy.narrow(0, 0, result.numel()));
  }
}

void masked_select_grad(const Tensor& x, const Tensor& mask, const Tensor& dout, Output dx) {
  Ints shape = broadcast_shapes(x.shape, mask.shape);
  Tensor chosen = mask.expand(shape).reshape({shape.product()});
  Tensors at = columns(coordinates(chosen, dout.numel()));
  Tensor spread = put_at(zeros(chosen.shape, dout.dtype), 0, at, dout);
  spread = sum_to(spread.view(shape), x.shape);
  dx.assign(spread);
}

}  // namespace

NPU_KERNEL(gather, gather, kAllTypes);
NPU_KERNEL(gather_grad, gather_grad, kAllTypes);
NPU_KERNEL(index_select, index_select, kAllTypes);
NPU_KERNEL(index_select_grad, index_select_grad, kAllTypes);
NPU_KERNEL(index_add, index_add, kAllTypes);
NPU_KERNEL(index_add_grad, index_add_grad, kAllTypes);
NPU_KERNEL(scatter, scatter, kAllTypes);
NPU_KERNEL(scatter_grad, scatter_grad, kAllTypes);
NPU_KERNEL(gather_nd, gather_nd, kAllTypes);
NPU_KERNEL(gather_nd_grad, gather_nd_grad, kAllTypes);
NPU_KERNEL(scatter_nd_add, scatter_nd_add, kAllTypes);
NPU_KERNEL(scatter_nd_add_grad, scatter_nd_add_grad, kAllTypes);
NPU_KERNEL(index_sample, index_sample, kAllTypes);
NPU_KERNEL(index_sample_grad, index_sample_grad, kAllTypes);
NPU_KERNEL(nonzero, nonzero, kAllTypes);
NPU_KERNEL(masked_select, masked_select, kAllTypes);
NPU_KERNEL(masked_select_grad, masked_select_grad, kAllTypes);

}  // namespace npu
