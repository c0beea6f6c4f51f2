#include "cann/types/layout.h"

#include <cstdlib>
#include <optional>

namespace cann {
namespace {

Ints resolve_unknown_extent(Ints dims, int64_t numel) {
  int64_t* unknown = std::find(dims.begin(), dims.end(), -1);
  if (unknown != dims.end() && dims.product() != 0) *unknown = numel / -dims.product();
  bool fits = dims.product() == numel &&
              std::all_of(dims.begin(), dims.end(), [](int64_t extent) { return extent >= 0; });
  require(fits, "cannot reshape ", numel, " elements to ", dims);
  return dims;
}

// Splits each coalesced axis of the layout into a run of the new axes.
std::optional<Ints> view_strides(Layout layout, const Ints& dims) {
  if (layout.is_contiguous()) return contiguous_strides(dims);
  views::coalesce(layout);
  Ints strides = dims;
  int64_t old = layout.rank() - 1, covered = 1;
  for (int64_t axis = dims.size() - 1; axis >= 0; --axis) {
    if (covered == layout.shape[old] && old > 0) --old, covered = 1;
    strides[axis] = layout.strides[old] * covered;
    covered *= dims[axis];
    if (layout.shape[old] % covered != 0) return std::nullopt;
  }
  return strides;
}

void drop_axis(Layout& layout, int64_t axis) {
  layout.shape.erase(axis);
  layout.strides.erase(axis);
}

}  // namespace

int64_t wrap_axis(int64_t axis, int64_t rank) {
  int64_t axes = std::max<int64_t>(rank, 1);
  require(axis >= -axes && axis < axes, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + axes : axis;
}

Ints wrap_axes(const Ints& axes, int64_t rank) {
  Ints result = axes;
  for (int64_t& axis : result) axis = wrap_axis(axis, rank);
  std::sort(result.begin(), result.end());
  require(std::adjacent_find(result.begin(), result.end()) == result.end(), "axes ", axes,
          " name an axis twice");
  return rank ? result : Ints();
}

Ints broadcast_shapes(const Ints& a, const Ints& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Ints result = a;
  for (int64_t i = 0, lead = a.size() - b.size(); i < b.size(); ++i) {
    int64_t& extent = result[lead + i];
    require(extent == b[i] || extent == 1 || b[i] == 1, "shapes ", a, " and ", b,
            " do not broadcast");
    if (extent == 1) extent = b[i];
  }
  return result;
}

Ints contiguous_strides(const Ints& shape) {
  Ints strides = shape;
  for (int64_t axis = shape.size() - 1, step = 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Ints reduced_shape(const Ints& shape, const Ints& axes, bool keep_dims) {
  Ints result;
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes.contains(axis)) {
      result.push_back(shape[axis]);
    } else if (keep_dims) {
      result.push_back(1);
    }
  }
  return result;
}

bool Layout::is_contiguous() const {
  for (int64_t axis = rank() - 1, step = 1; axis >= 0; step *= shape[axis--]) {
    if (shape[axis] != 1 && strides[axis] != step) return numel() == 0;
  }
  return true;
}

int64_t Layout::span() const {
  int64_t last = 0;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 0) return 0;
    last += (shape[axis] - 1) * strides[axis];
  }
  return last + 1;
}

bool Layout::is_expanded() const {
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (strides[axis] == 0 && shape[axis] > 1) return numel() != 0;
  }
  return false;
}

bool Layout::can_view(const Ints& dims) const {
  return view_strides(*this, resolve_unknown_extent(dims, numel())).has_value();
}

namespace views {

void permute(Layout& layout, const Ints& order) {
  require(wrap_axes(order, layout.rank()).size() == layout.rank(), order,
          " is not a permutation of the axes of ", layout.shape);
  Layout old = layout;
  for (int64_t i = 0; i < layout.rank(); ++i) {
    int64_t axis = wrap_axis(order[i], layout.rank());
    layout.shape[i] = old.shape[axis];
    layout.strides[i] = old.strides[axis];
  }
}

void movedim(Layout& layout, int64_t from, int64_t to) {
  from = wrap_axis(from, layout.rank());
  to = wrap_axis(to, layout.rank());
  if (from == to) return;
  int64_t extent = layout.shape[from], stride = layout.strides[from];
  drop_axis(layout, from);
  layout.shape.insert(to, extent);
  layout.strides.insert(to, stride);
}

void transpose(Layout& layout, int64_t a, int64_t b) {
  a = wrap_axis(a, layout.rank());
  b = wrap_axis(b, layout.rank());
  if (a == b) return;
  std::swap(layout.shape[a], layout.shape[b]);
  std::swap(layout.strides[a], layout.strides[b]);
}

void slice(Layout& layout, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  axis = wrap_axis(axis, layout.rank());
  require(
      layout.rank() > 0 && step > 0 && 0 <= start && start <= stop && stop <= layout.shape[axis],
      "cannot take ", start, ":", stop, ":", step, " along axis ", axis, " of ", layout.shape);
  layout.shape[axis] = start == stop ? 0 : (stop - start - 1) / step + 1;
  if (start < stop) layout.offset += start * layout.strides[axis];
  if (layout.shape[axis] > 1) layout.strides[axis] *= step;
}

void select(Layout& layout, int64_t axis, int64_t index) {
  if (index < 0) index += layout.size(axis);
  slice(layout, axis, index, index + 1, 1);
  drop_axis(layout, wrap_axis(axis, layout.rank()));
}

void unsqueeze(Layout& layout, int64_t axis) {
  axis = wrap_axis(axis, layout.rank() + 1);
  layout.strides.insert(axis, axis < layout.rank() ? layout.shape[axis] * layout.strides[axis] : 1);
  layout.shape.insert(axis, 1);
}

void expand(Layout& layout, const Ints& dims) {
  if (layout.shape == dims) return;
  require(broadcast_shapes(layout.shape, dims) == dims, "cannot broadcast ", layout.shape, " to ",
          dims);
  while (layout.rank() < dims.size()) unsqueeze(layout, 0);
  for (int64_t axis = 0; axis < dims.size(); ++axis) {
    if (layout.shape[axis] != dims[axis]) layout.strides[axis] = 0;
  }
  layout.shape = dims;
}

void diagonal(Layout& layout, int64_t offset, int64_t a, int64_t b) {
  a = wrap_axis(a, layout.rank());
  b = wrap_axis(b, layout.rank());
  require(a != b, "a diagonal needs two different axes");
  if (offset < 0) std::swap(a, b);
  int64_t length = std::min(layout.shape[a], layout.shape[b] - std::abs(offset));
  if (length > 0) layout.offset += std::abs(offset) * layout.strides[b];
  layout.shape.push_back(std::max<int64_t>(length, 0));
  layout.strides.push_back(layout.strides[a] + layout.strides[b]);
  drop_axis(layout, std::max(a, b));
  drop_axis(layout, std::min(a, b));
}

void view(Layout& layout, const Ints& dims) {
  Ints shape = resolve_unknown_extent(dims, layout.numel());
  std::optional<Ints> strides = view_strides(layout, shape);
  require(strides.has_value(), "strides ", layout.strides, " of ", layout.shape,
          " allow no view as ", dims);
  layout.shape = shape;
  layout.strides = *strides;
}

void coalesce(Layout& layout) {
  for (int64_t axis = layout.rank() - 1; axis >= 0; --axis) {
    int64_t next = axis + 1;
    if (layout.shape[axis] == 1) {
      drop_axis(layout, axis);
    } else if (next < layout.rank() &&
               layout.strides[axis] == layout.shape[next] * layout.strides[next]) {
      layout.shape[next] *= layout.shape[axis];
      drop_axis(layout, axis);
    }
  }
  if (layout.rank() == 0) unsqueeze(layout, 0);
}

void reinterpret(Layout& layout, DType dtype) {
  int64_t parts = size_of(layout.dtype) / size_of(dtype);
  require(parts > 0, "cannot view ", layout.dtype, " as ", dtype);
  layout.dtype = dtype;
  if (parts == 1) return;
  for (int64_t& stride : layout.strides) stride *= parts;
  layout.offset *= parts;
  layout.shape.push_back(parts);
  layout.strides.push_back(1);
}

}  // namespace views
}  // namespace cann
