// Kernels that read or write single elements by an index along one axis.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/scatter.h"

namespace npu {
namespace {

void take_along_axis(const Tensor& x, const Tensor& index, int64_t axis, Output out) {
  check_bounds(x, axis, {index});
  x.numel() == 0 ? fill(out.alloc(), 0) : aclnn::Gather(x, axis, index, out);
}

void take_along_axis_grad(const Tensor& x, const Tensor& index, const Tensor& dout, int64_t axis,
                          Output dx) {
  Tensor sums = fill(dx.alloc(), 0);
  if (x.numel() == 0) return;
  scatter_along(sums, axis, wrap_negatives(index, x.size(axis)), dout, Combine::Add);
}

// The values may be larger than the index, which then covers their first corner.
Tensor corner(Tensor values, const Tensor& index) {
  require(values.rank() == index.rank(), "values of shape ", values.shape,
          " do not fit an index of shape ", index.shape);
  for (int64_t axis = 0; axis < index.rank(); ++axis) {
    values = values.narrow(axis, 0, index.shape[axis]);
  }
  return values;
}

// The arguments of put_along_axis.
struct Put {
  Put(const Tensor& target, const Tensor& indices, const Tensor& source, int64_t along,
      const std::string& reduce, bool with_self)
      : x(target),
        index(wrap_negatives(indices, target.size(along))),
        values(corner(source, indices)),
        axis(wrap_axis(along, target.rank())),
        combine(combine_named(reduce)),
        include_self(with_self && combine != Combine::Assign) {
    require(values.dtype == x.dtype, "cannot put ", values.dtype, " values into ", x.dtype);
  }

  Tensor into(const Tensor& target, const Tensor& source, Combine how) const {
    return scatter_along(target, axis, index, source, how, include_self);
  }
  Tensor at_index(const Tensor& whole) const { return gather_along(whole, axis, index); }
  // For each element, how many of `flags` are set among the values that go there.
  Tensor tally(const Tensor& flags) const {
    return scatter_along(zeros(x.shape, DType::Int32), axis, index, cast(flags, DType::Int32),
                         Combine::Add);
  }
  // How many numbers each element is the mean of.
  Tensor terms() const {
    Tensor count = hits(x.shape, axis, index, include_self);
    return include_self ? count : masked_fill(count, count == 0, 1);
  }
  // How many numbers reach the extreme, and share its gradient.
  Tensor ties(const Tensor& out) const {
    Tensor count = tally(at_index(out) == values);
    if (include_self) count = count + (out == x);
    return masked_fill(count, count == 0, 1);
  }

  Tensor x, index, values;
  int64_t axis;
  Combine combine;
  bool include_self;
};

void put_along_axis(const Tensor& x, const Tensor& index, const Tensor& values, int64_t axis,
                    const std::string& reduce, bool include_self, Output out) {
  if (x.numel() == 0 || index.numel() == 0) return out.assign(x);
  Put put(x, index, out.aliases(values) ? clone(values) : values, axis, reduce, include_self);
  in_range(put.index, x.size(axis));
  if (put.combine != Combine::Mean) {
    put.into(copy(out.alloc(), x), put.values, put.combine);
    return;
  }
  Tensor sums = put.into(writable(widen(x)), widen(put.values), Combine::Add), terms = put.terms();
  out.assign(is_integral(x.dtype) ? aclnn::FloorDivide(sums, terms) : sums / terms);
}

Tensor target_gradient(const Put& put, const Tensor& out, const Tensor& dout) {
  if (!put.include_self) return put.into(clone(dout), zeros({}, dout.dtype), Combine::Assign);
  switch (put.combine) {
    case Combine::Add: return dout;
    case Combine::Multiply: return put.into(clone(dout), put.values, Combine::Multiply);
    case Combine::Mean: return quotient(dout, put.terms());
    default: return masked_fill(quotient(dout, put.ties(out)), out != put.x, 0);
  }
}

// The product of the other factors. Zeros are counted apart, so that nothing divides by one.
Tensor cofactors(const Put& put) {
  Tensor is_zero = put.values == 0, factors = masked_fill(widen(put.values), is_zero, 1);
  Tensor product = put.into(writable(widen(put.x)), factors, Combine::Multiply);
  Tensor other_zeros = put.at_index(put.tally(is_zero)) > is_zero;
  return masked_fill(quotient(put.at_index(product), factors), other_zeros, 0);
}

// Which values of a repeated index were overwritten. The scatter is deterministic on Atlas A2, so
// doing it again with their positions tells.
Tensor overwritten(const Put& put) {
  Ints line = Ints::filled(std::max<int64_t>(put.index.rank(), 1), 1).with(put.axis, -1);
  Tensor order = cast(positions(put.index.size(put.axis)), DType::Int32)
                     .view(put.index.rank() ? line : Ints());
  return put.at_index(put.into(empty(put.x.shape, DType::Int32), order, Combine::Assign)) != order;
}

Tensor values_gradient(const Put& put, const Tensor& out, const Tensor& dout) {
  switch (put.combine) {
    case Combine::Assign: return masked_fill(put.at_index(dout), overwritten(put), 0);
    case Combine::Add: return put.at_index(dout);
    case Combine::Multiply: return put.at_index(dout) * cofactors(put);
    case Combine::Mean: return put.at_index(quotient(dout, put.terms()));
    default:
      return masked_fill(put.at_index(quotient(dout, put.ties(out))),
                         put.at_index(out) != put.values, 0);
  }
}

void put_along_axis_grad(const Tensor& x, const Tensor& index, const Tensor& values,
                         const Tensor& out, const Tensor& dout, int64_t axis,
                         const std::string& reduce, bool include_self, Output dx, Output dvalues) {
  // Paddle describes this output as if it were the index's gradient.
  dvalues.resize(values.shape).retype(dout.dtype);
  if (x.numel() == 0 || index.numel() == 0) {
    if (dvalues) fill(dvalues.alloc(), 0);
    return dx.assign(dout);
  }
  Put put(x, index, values, axis, reduce, include_self);
  if (dx) dx.assign(target_gradient(put, out, dout));
  if (!dvalues) return;
  if (values.shape == index.shape) return dvalues.assign(values_gradient(put, out, dout));
  copy(corner(fill(dvalues.alloc(), 0), index), values_gradient(put, out, dout));
}

// Follows each beam's parents back from the last step.
void gather_tree(const Tensor& ids, const Tensor& parents, Output out) {
  Tensor result = out.alloc();
  if (result.numel() == 0) return;
  Tensor checked = in_range(parents, ids.size(2)), beams = checked.select(0, -1);
  copy(result.select(0, -1), ids.select(0, -1));
  for (int64_t step = ids.size(0) - 2; step >= 0; --step) {
    aclnn::Gather(ids.select(0, step), 1, beams, result.select(0, step));
    if (step > 0) beams = gather_along(checked.select(0, step), 1, beams);
  }
}

}  // namespace

NPU_KERNEL(take_along_axis, take_along_axis, kAllTypes);
NPU_KERNEL(take_along_axis_grad, take_along_axis_grad, kAllTypes);
NPU_KERNEL(put_along_axis, put_along_axis, kAllTypes);
NPU_KERNEL(put_along_axis_grad, put_along_axis_grad, kAllTypes);
NPU_KERNEL(gather_tree, gather_tree, kAllTypes);

}  // namespace npu
