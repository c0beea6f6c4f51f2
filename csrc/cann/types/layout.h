// The view that an aclTensor describes: a shape, strides and an offset, counted in elements.
#pragma once

#include "cann/types/dtype.h"
#include "cann/types/error.h"
#include "cann/types/ints.h"

namespace cann {

// `axis` in 0..rank-1, counting a negative one from the end. A 0-d tensor accepts 0 and -1.
int64_t wrap_axis(int64_t axis, int64_t rank);
// Wrapped, sorted and checked for repeats. The axes of a 0-d tensor give an empty list.
Ints wrap_axes(const Ints& axes, int64_t rank);
Ints broadcast_shapes(const Ints& a, const Ints& b);
Ints contiguous_strides(const Ints& shape);
// `shape` after a reduction over wrapped `axes`.
Ints reduced_shape(const Ints& shape, const Ints& axes, bool keep_dims);

struct Layout {
  Layout() = default;
  Layout(const Ints& dims, DType type)
      : dtype(type), shape(dims), strides(contiguous_strides(dims)) {}

  int64_t rank() const { return shape.size(); }
  int64_t numel() const { return shape.product(); }
  int64_t bytes() const { return numel() * size_of(dtype); }
  // The extent along an axis, which may be negative; 1 for a 0-d tensor.
  int64_t size(int64_t axis) const {
    axis = wrap_axis(axis, rank());
    return rank() ? shape[axis] : 1;
  }
  bool is_contiguous() const;
  // Elements from the first that the view touches to one past the last.
  int64_t span() const;
  // Whether a zero stride makes several indices name one element.
  bool is_expanded() const;
  // Whether `view(dims)` can express the reshape without a copy.
  bool can_view(const Ints& dims) const;

  DType dtype = DType::Undefined;
  Ints shape;
  Ints strides;
  int64_t offset = 0;
};

// Each changes a layout in place; Viewable documents them.
namespace views {
void permute(Layout& layout, const Ints& order);
void movedim(Layout& layout, int64_t from, int64_t to);
void transpose(Layout& layout, int64_t a, int64_t b);
void slice(Layout& layout, int64_t axis, int64_t start, int64_t stop, int64_t step);
void select(Layout& layout, int64_t axis, int64_t index);
void unsqueeze(Layout& layout, int64_t axis);
void expand(Layout& layout, const Ints& dims);
void diagonal(Layout& layout, int64_t offset, int64_t a, int64_t b);
void view(Layout& layout, const Ints& dims);
void coalesce(Layout& layout);
void reinterpret(Layout& layout, DType dtype);
}  // namespace views

// Views of a tensor type; they share its memory and check their arguments.
template <class Self>
struct Viewable : Layout {
  using Layout::Layout;

  Self permute(const Ints& order) const { return with(views::permute, order); }
  Self movedim(int64_t from, int64_t to) const { return with(views::movedim, from, to); }
  Self transpose(int64_t a, int64_t b) const { return with(views::transpose, a, b); }
  // Needs 0 <= start <= stop <= size(axis) and a positive step.
  Self slice(int64_t axis, int64_t start, int64_t stop, int64_t step = 1) const {
    return with(views::slice, axis, start, stop, step);
  }
  Self narrow(int64_t axis, int64_t start, int64_t length) const {
    return slice(axis, start, start + length);
  }
  // One index along an axis, which is dropped.
  Self select(int64_t axis, int64_t index) const { return with(views::select, axis, index); }
  Self unsqueeze(int64_t axis) const { return with(views::unsqueeze, axis); }
  // Broadcasts to `dims` with zero strides.
  Self expand(const Ints& dims) const { return with(views::expand, dims); }
  // The diagonal of axes a and b becomes the last axis.
  Self diagonal(int64_t shift, int64_t a, int64_t b) const {
    return with(views::diagonal, shift, a, b);
  }
  // A reshape that the strides allow; one extent may be -1.
  Self view(const Ints& dims) const { return with(views::view, dims); }
  // The same elements in the same order, in as few axes as possible.
  Self coalesce() const { return with(views::coalesce); }
  // The same bytes as a type of equal size, or of a smaller one along a new last axis.
  Self reinterpret(DType type) const { return with(views::reinterpret, type); }

 private:
  template <class Change, class... Args>
  Self with(Change change, const Args&... args) const {
    Self result = static_cast<const Self&>(*this);
    change(result, args...);
    return result;
  }
};

}  // namespace cann
