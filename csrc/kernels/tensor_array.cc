// The arrays of tensors that loops in static programs fill.
#include "kernels/common/arithmetic.h"
#include "launch/legacy_tensors.h"

namespace npu {
namespace {

// Those of create_array.
constexpr DTypes kItemTypes = kAllTypes - DType::Int8 - DType::Int16 - DType::UInt8;
constexpr DTypes kGradientTypes = kAllFloats | kComplexes;

using Array = phi::TensorBase;
using Items = std::vector<Item>;

Items filled_like(const Array& array, double value) {
  Items items = items_of(array);
  for (Item& item : items) item.values = full(item.values.shape, value, Call::current().dtype());
  return items;
}

void create_array_like(const Array& array, double value, Array* out) {
  set_items(out, filled_like(array, value));
}

void assign_array(const Array& array, Array* out) { set_items(out, items_of(array)); }

// The output is the input array.
void array_write(const Array&, const Tensor& x, const Scalar& index, Array* out) {
  set_item(out, index.integer(), {x, lod_of_input(1)});
}

void array_read(const Array& array, const Scalar& index, Output out) {
  auto [values, lod] = item_of(array, index.integer());
  require(bool(values), "nothing has been written at index ", index.integer());
  out.resize(values.shape).retype(values.dtype).assign(values);
  set_lod(out, lod);
}

// Arrays may differ in length, and have gaps.
void add_n_array(Call& call) {
  auto* arrays = static_cast<const Array* const*>(call.raw(0).data);
  Items totals;
  for (size_t n = 0; n < call.raw(0).count; ++n) {
    Items items = items_of(*arrays[n]);
    totals.resize(std::max(totals.size(), items.size()));
    for (size_t i = 0; i < items.size(); ++i) {
      Tensor &total = totals[i].values, &term = items[i].values;
      if (!total.holder) {
        if (term) totals[i] = items[i];
      } else if (term.holder) {
        total = total + term;
      }
    }
  }
  set_items(call.get<Array*>(1), totals);
}

// The parts of `whole` that the items are stacked or concatenated into.
Tensors parts_of(const Tensor& whole, const Items& items, int64_t axis, bool stacked) {
  Tensors parts;
  int64_t start = 0;
  for (const Item& item : items) {
    int64_t length = stacked ? 1 : item.values.size(axis);
    parts.push_back(stacked ? whole.select(axis, start) : whole.narrow(axis, start, length));
    require(parts.back().shape == item.values.shape, "an item of shape ", item.values.shape,
            " does not fit in ", whole.shape);
    start += length;
  }
  return parts;
}

void array_to_tensor(const Array& array, int64_t axis, bool stacked, Output out, Output lengths) {
  Items items = items_of(array);
  require(!items.empty(), "the array is empty");
  Ints shape = items[0].values.shape;
  axis = wrap_axis(axis, shape.size() + stacked);
  std::vector<int32_t> sizes;
  int64_t total = 0;
  for (const Item& item : items) {
    require(bool(item.values), "the array has a gap");
    total += sizes.emplace_back(axis < item.values.rank() ? item.values.size(axis) : 1);
  }
  if (stacked) shape.insert(axis, 0);
  out.resize(shape.with(axis, stacked ? items.size() : total)).retype(items[0].values.dtype);
  Tensors parts = parts_of(out.alloc(), items, axis, stacked);
  for (size_t i = 0; i < items.size(); ++i) copy(parts[i], items[i].values);
  if (lengths) lengths.share(upload(sizes.data(), {int64_t(sizes.size())}, DType::Int32));
}

void tensor_to_array(const Array& array, const Tensor& dout, int64_t axis, bool stacked,
                     Array* darray) {
  Items items = items_of(array);
  Tensors parts = parts_of(dout, items, axis, stacked);
  for (size_t i = 0; i < items.size(); ++i) items[i].values = parts[i];
  set_items(darray, items);
}

// The indices that Python's slice would give.
Ints sliced(const Array& array, int64_t start, int64_t stop, int64_t step = 1) {
  require(step != 0, "a slice's step cannot be 0");
  int64_t length = length_of(array), lowest = step < 0 ? -1 : 0;
  auto bound = [&](int64_t i) {
    return std::clamp(i < 0 ? i + length : i, lowest, length + lowest);
  };
  // This is how Paddle writes the last item alone.
  if (start == -1 && stop == 0 && step == 1) stop = length;
  Ints indices;
  for (int64_t i = bound(start); step > 0 ? i < bound(stop) : i > bound(stop); i += step) {
    indices.push_back(i);
  }
  return indices;
}

void take(const Array& array, const Ints& indices, Array* out) {
  Items items;
  for (int64_t index : indices) items.push_back(item_of(array, index));
  set_items(out, items);
}

void take_grad(const Array& array, const Ints& indices, const Items& dout, Array* darray) {
  Items items = filled_like(array, 0);
  for (size_t i = 0; i < dout.size() && int64_t(i) < indices.size(); ++i) {
    if (dout[i].values) items.at(indices[i]) = dout[i];
  }
  set_items(darray, items);
}

int64_t position(const Array& array, const Ints& starts) {
  return starts[0] < 0 ? starts[0] + length_of(array) : starts[0];
}

void slice(const Array& array, const Ints& starts, const Ints& stops, Array* out) {
  take(array, sliced(array, starts[0], stops[0]), out);
}

void slice_grad(const Array& array, const Array& dout, const Ints& starts, const Ints& stops,
                Array* darray) {
  take_grad(array, sliced(array, starts[0], stops[0]), items_of(dout), darray);
}

void slice_one(const Array& array, const Ints& starts, Output out) {
  array_read(array, position(array, starts), out);
}

void slice_one_grad(const Array& array, const Tensor& dout, const Ints& starts, Array* darray) {
  take_grad(array, {position(array, starts)}, {{dout}}, darray);
}

void strided_slice(const Array& array, const Ints&, const Ints& starts, const Ints& stops,
                   const Ints& steps, const Ints&, const Ints&, Array* out) {
  take(array, sliced(array, starts[0], stops[0], steps[0]), out);
}

void strided_slice_grad(const Array& array, const Array& dout, const Ints&, const Ints& starts,
                        const Ints& stops, const Ints& steps, const Ints&, const Ints&,
                        Array* darray) {
  take_grad(array, sliced(array, starts[0], stops[0], steps[0]), items_of(dout), darray);
}

}  // namespace

NPU_KERNEL(create_array_like, create_array_like, kItemTypes);
NPU_KERNEL(assign_array, assign_array, kItemTypes);
NPU_KERNEL(array_write, array_write, kItemTypes);
NPU_KERNEL(array_read, array_read, kItemTypes);
NPU_KERNEL(array_to_tensor, array_to_tensor, kItemTypes);
NPU_KERNEL(tensor_to_array, tensor_to_array, kGradientTypes);
NPU_KERNEL(slice_array, slice, kItemTypes);
NPU_KERNEL(slice_array_grad, slice_grad, kGradientTypes);
NPU_KERNEL(slice_array_dense, slice_one, kItemTypes);
NPU_KERNEL(slice_array_dense_grad, slice_one_grad, kGradientTypes);
NPU_KERNEL(strided_slice_array, strided_slice, kItemTypes);
NPU_KERNEL(strided_slice_array_grad, strided_slice_grad, kGradientTypes);
// NPU_KERNEL has no parameter type for a list of arrays.
NativeKernel& registered_add_n_array = add_native_kernel("add_n_array", kItemTypes, add_n_array);

}  // namespace npu
