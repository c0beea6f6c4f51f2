// Kernels that read or assign to slices, as x[a:b:c] does.
#include "kernels/common/indexing.h"
#include "kernels/common/literals.h"

namespace npu {
namespace {

// Python's rules. A negative step gives a negative stride.
Tensor python_slice(Tensor x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  require(step != 0, "a slice's step cannot be 0");
  int64_t size = x.size(axis), backwards = step < 0;
  auto bound = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, -backwards, size - backwards);
  };
  start = bound(start), stop = bound(stop);
  if (!backwards) return x.slice(axis, start, std::max(start, stop), step);
  if (start <= stop) return x.slice(axis, 0, 0);
  int64_t steps = (stop + 1 - start) / step;
  x = x.narrow(axis, start, 1);
  if (steps > 0) x.shape[axis] = steps + 1, x.strides[axis] *= step;
  return x;
}

// The axes in `dropped` were indexed by a number. They stay, with extent 1.
Tensor sliced(Tensor x, const Ints& axes, const Ints& starts, const Ints& stops, const Ints& steps,
              const Ints& dropped = {}) {
  require(
      starts.size() == axes.size() && stops.size() == axes.size() && steps.size() == axes.size(),
      "starts ", starts, ", ends ", stops, " and steps ", steps, " do not match axes ", axes);
  for (int64_t i = 0; i < axes.size(); ++i) {
    int64_t axis = wrap_axis(axes[i], x.rank());
    bool by_number = dropped.contains(axes[i]);
    // Paddle writes x[n] as n:n+1, also where n is -1.
    bool last = by_number && starts[i] == -1 && stops[i] == 0;
    Tensor part =
        python_slice(x, axis, starts[i], last ? INT64_MAX : stops[i], last ? 1 : steps[i]);
    require(!by_number || part.size(axis) == 1 || x.numel() == 0, "index ", starts[i],
            " is out of range for axis ", axis, " of ", x.shape);
    x = part;
  }
  return x;
}

Tensor forwards(Tensor view) {
  Ints reversed = make_strides_positive(view);
  return reversed.empty() ? view : flip(view, reversed);
}

Ints without_axes(const Ints& shape, const Ints& dropped) {
  return reduced_shape(shape, wrap_axes(dropped, shape.size()), false);
}

void strided_slice_raw(const Tensor& x, const Ints& axes, const Ints& starts, const Ints& stops,
                       const Ints& steps, const Ints&, const Ints& dropped, Output out) {
  Tensor part = sliced(x, axes, starts, stops, steps, dropped);
  out.resize(without_axes(part.shape, dropped)).assign(forwards(part));
}

void strided_slice_raw_grad(const Tensor&, const Tensor& dout, const Ints& axes, const Ints& starts,
                            const Ints& stops, const Ints& steps, const Ints&, const Ints& dropped,
                            Output dx) {
  Tensor whole = dx.alloc(), part = sliced(whole, axes, starts, stops, steps, dropped);
  if (part.numel() < whole.numel()) fill(whole, 0);
  if (part.numel() > 0) copy(part, dout.reshape(part.shape));
}

void strided_slice(const Tensor& x, const Ints& axes, const Ints& starts, const Ints& stops,
                   const Ints& steps, Output out) {
  strided_slice_raw(x, axes, starts, stops, steps, {}, {}, out);
}

void strided_slice_grad(const Tensor& x, const Tensor& dout, const Ints& axes, const Ints& starts,
                        const Ints& stops, const Ints& steps, Output dx) {
  strided_slice_raw_grad(x, dout, axes, starts, stops, steps, {}, {}, dx);
}

void slice(const Tensor& x, const Ints& axes, const Ints& starts, const Ints& stops, const Ints&,
           const Ints& dropped, Output out) {
  strided_slice_raw(x, axes, starts, stops, Ints::filled(axes.size(), 1), {}, dropped, out);
}

void slice_grad(const Tensor& x, const Tensor& dout, const Ints& axes, const Ints& starts,
                const Ints& stops, const Ints&, const Ints& dropped, Output dx) {
  strided_slice_raw_grad(x, dout, axes, starts, stops, Ints::filled(axes.size(), 1), {}, dropped,
                         dx);
}

// An extent of -1 reaches to the end.
Tensor cropped(Tensor x, const Ints& shape, const Ints& offsets) {
  require(shape.size() == x.rank() && offsets.size() == x.rank(), "cannot crop ", shape, " at ",
          offsets, " from ", x.shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    x = x.slice(axis, offsets[axis],
                shape[axis] == -1 ? x.size(axis) : offsets[axis] + shape[axis]);
  }
  return x;
}

void crop(const Tensor& x, const Ints& shape, const Ints& offsets, Output out) {
  Tensor part = cropped(x, shape.empty() ? out.shape() : shape, offsets);
  out.resize(part.shape).assign(part);
}

void crop_grad(const Tensor& x, const Tensor& dout, const Ints& offsets, Output dx) {
  copy(cropped(fill(dx.resize(x.shape).retype(dout.dtype).alloc(), 0), dout.shape, offsets), dout);
}

void legacy_crop(const Tensor& x, const Tensor&, const Ints& offsets, const Ints&, Output out) {
  crop(x, out.shape(), offsets.empty() ? Ints::filled(x.rank(), 0) : offsets, out.retype(x.dtype));
}

void legacy_crop_grad(const Tensor& x, const Tensor&, const Tensor& dout, const Ints& offsets,
                      const Ints&, Output dx) {
  if (dx) crop_grad(x, dout, offsets.empty() ? Ints::filled(x.rank(), 0) : offsets, dx);
}

// The left side of x[...] = value. `added` are the axes of x before which a None stands.
Tensor assigned(const Tensor& x, const Ints& starts, const Ints& stops, const Ints& steps,
                const Ints& axes, const Ints& dropped, const Ints& added) {
  Tensor part = sliced(x, axes, starts, stops, steps, dropped);
  if (part.numel() == 0) return part;
  Ints shape;
  for (int64_t axis = 0, next = 0; axis <= x.rank(); ++axis) {
    for (; next < added.size() && (added[next] <= axis || axis == x.rank()); ++next) {
      shape.push_back(1);
    }
    if (axis < x.rank() && !dropped.contains(axis)) shape.push_back(part.shape[axis]);
  }
  return part.view(shape);
}

void set_value(const Tensor& x, const Ints& starts, const Ints& stops, const Ints& steps,
               const Ints& axes, const Ints& dropped, const Ints& added, const Ints& shape,
               const std::vector<Scalar>& values, Output out) {
  Tensor target = assigned(copy(out.alloc(), x), starts, stops, steps, axes, dropped, added);
  write_literals(target, values, trim_to_rank(Tensor(shape, x.dtype), target.rank()).shape);
}

void set_value_with_tensor(const Tensor& x, const Tensor& value, const Ints& starts,
                           const Ints& stops, const Ints& steps, const Ints& axes,
                           const Ints& dropped, const Ints& added, Output out) {
  Tensor target = assigned(copy(out.alloc(), x), starts, stops, steps, axes, dropped, added);
  if (x.numel() == 0 || (value.numel() == 0 && target.numel() == 0)) return;
  // Expanding checks the value's shape even where the slice is empty.
  copy(target, trim_to_rank(value, target.rank()).expand(target.shape));
}

void set_value_grad(const Tensor& dout, const Ints& starts, const Ints& stops, const Ints& steps,
                    const Ints& axes, const Ints& dropped, const Ints& added, Output dx,
                    Output dvalue) {
  auto part = [&](const Tensor& x) {
    return assigned(x, starts, stops, steps, axes, dropped, added);
  };
  if (dvalue) assign_value_gradient(dvalue, forwards(part(dout)));
  if (dx) fill(part(copy(dx.alloc(), dout)), 0);
}

void set_value_with_scalar_grad(const Tensor& dout, const Ints& starts, const Ints& stops,
                                const Ints& steps, const Ints& axes, const Ints& dropped,
                                const Ints& added, Output dx) {
  set_value_grad(dout, starts, stops, steps, axes, dropped, added, dx, {});
}

}  // namespace

NPU_KERNEL(slice, slice, kAllTypes);
NPU_KERNEL(slice_grad, slice_grad, kAllTypes);
NPU_KERNEL(strided_slice, strided_slice, kAllTypes);
NPU_KERNEL(strided_slice_grad, strided_slice_grad, kAllTypes);
NPU_KERNEL(strided_slice_raw, strided_slice_raw, kAllTypes);
NPU_KERNEL(strided_slice_raw_grad, strided_slice_raw_grad, kAllTypes);
NPU_KERNEL(crop, crop, kAllTypes);
NPU_KERNEL(crop_grad, crop_grad, kAllTypes);
NPU_KERNEL(legacy_crop, legacy_crop, kAllTypes);
NPU_KERNEL(legacy_crop_grad, legacy_crop_grad, kAllTypes);
NPU_KERNEL(set_value, set_value, kAllTypes);
NPU_KERNEL(set_value_with_scalar_grad, set_value_with_scalar_grad, kAllTypes);
NPU_KERNEL(set_value_with_tensor, set_value_with_tensor, kAllTypes);
NPU_KERNEL(set_value_grad, set_value_grad, kAllTypes);

}  // namespace npu
