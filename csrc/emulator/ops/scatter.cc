// Operators that read or write single elements, chosen by an index along one axis or by a mask.
#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

enum Reduction : int64_t { kReplace, kAdd, kMultiply };

Tensor with_axis(const Tensor& x) { return x.rank() ? x : x.unsqueeze(0); }

// The leading part of x that has the index's extent on every axis but `whole`.
Tensor covered(const Tensor& x, const Tensor& index, int64_t whole) {
  Tensor part = with_axis(x);
  require(part.rank() == with_axis(index).rank(), "an index of shape ", index.shape,
          " does not fit ", x.shape);
  for (int64_t axis = 0; axis < part.rank(); ++axis) {
    if (axis != whole) part = part.narrow(axis, 0, index.size(axis));
  }
  return part;
}

// Calls visit(position in `part`, position in the index), on one thread for each leading index.
template <class Visit>
void for_each_index(const Tensor& part, int64_t axis, const Tensor& index, Bounds bounds,
                    Visit visit) {
  Around x(part.shape, axis);
  const int64_t* indices = read<int64_t>(index);
  int64_t length = index.size(axis);
  parallel_for(x.outer, length * x.inner, [=](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      int64_t at = outer * length * x.inner, block = outer * x.extent * x.inner;
      auto walk = [&](auto inner) {
        for (int64_t stop = at + length * inner, j = 0; at < stop; ++at) {
          visit(block + checked_index(indices[at], x.extent, bounds) * inner + j, at);
          if (++j == inner) j = 0;
        }
      };
      x.inner == 1 ? walk(std::integral_constant<int64_t, 1>()) : walk(x.inner);
    }
  });
}

void scatter_into(const Tensor& part, int64_t axis, const Tensor& index, const Tensor& source,
                  int64_t reduce) {
  auto each = [&](auto visit) { for_each_index(part, axis, index, Bounds::Trusted, visit); };
  if (reduce == kReplace) {
    const char* from = read_bytes(source);
    return write_bytes(part, true, [&](char* to) {
      with_size(size_of(part.dtype), [&](auto bytes) {
        each([=](int64_t i, int64_t j) { std::memcpy(to + i * bytes, from + j * bytes, bytes); });
      });
    });
  }
  with_compute_type<kAny>(part.dtype, [&](auto zero) {
    using T = decltype(zero);
    Written<T> result(part, true);
    each([=, to = result.data(), from = read<T>(source)](int64_t i, int64_t j) {
      to[i] = reduce == kAdd ? to[i] + from[j] : to[i] * from[j];
    });
  });
}

}  // namespace

Work Gather(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& out) {
  check_same_dtype(self, out);
  check_same_shape(index, out);
  int64_t axis = wrap_axis(dim, self.rank());
  if (index.numel() == 0) return [] {};
  Tensor part = covered(self, index, axis);
  require(part.numel() > 0, "cannot gather from an empty axis");
  return [=] {
    const char* from = read_bytes(part);
    write_bytes(out, false, [&](char* to) {
      with_size(size_of(out.dtype), [&](auto bytes) {
        for_each_index(part, axis, index, Bounds::Wrapped, [=](int64_t i, int64_t j) {
          std::memcpy(to + j * bytes, from + i * bytes, bytes);
        });
      });
    });
  };
}

// For the dtypes that its AI cores lack, CANN scatters into a contiguous `self` itself and copies
// that to `out`. So pass one tensor as both.
Work Scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
             int64_t reduce, const Tensor& out) {
  check_same_dtype(self, src, out);
  check_same_shape(self, out);
  require(reduce >= kReplace && reduce <= kMultiply, "reduce is ", reduce);
  if (index.numel() == 0) return [=] { copy_if_distinct(out, self); };
  require(self.rank() == index.rank() && self.rank() == src.rank(), "the ranks differ");
  int64_t axis = wrap_axis(dim, self.rank());
  // CANN takes an index that is expanded along the last axis for one of whole rows.
  if (index.rank() > 1 && index.size(-1) > 1 && index.strides.back() == 0) {
    require(reduce != kMultiply && src.shape == index.shape && src.size(-1) == self.size(-1),
            "an expanded index must replace or add whole rows");
  }
  bool on_ai_cpu = !(kFloats | DType::Int32 | DType::Int8 | DType::UInt8).has(self.dtype);
  Tensor target = on_ai_cpu && self.is_contiguous() ? self : out;
  return [=, part = covered(target, index, axis), source = covered(src, index, -1)] {
    copy_if_distinct(target, self);
    scatter_into(part, axis, index, source, reduce);
    copy_if_distinct(out, target);
  };
}

Work ScatterAdd(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                const Tensor& out) {
  return Scatter(self, dim, index, src, kAdd, out);
}

// `out` has room for every element. The rows that are found come first.
Work Nonzero(const Tensor& self, const Tensor& out) {
  check_shape(out, {self.numel(), self.rank()});
  return [=] {
    if (out.numel() == 0) return;
    const bool* set = read<bool>(self);
    int64_t* row = out.data<int64_t>();
    int64_t last = self.rank() - 1, width = self.shape[last];
    Ints position = Ints::filled(self.rank(), 0);
    for (const bool* end = set + self.numel(); set != end; set += width) {
      // Writing before testing needs no branch, and the spare rows make it safe.
      for (int64_t j = 0; j < width; ++j) {
        for (int64_t axis = 0; axis < last; ++axis) row[axis] = position[axis];
        row[last] = j;
        row += set[j] * self.rank();
      }
      for (int64_t axis = last - 1; axis >= 0 && ++position[axis] == self.shape[axis]; --axis) {
        position[axis] = 0;
      }
    }
  };
}

// `out` has room for every element. Those that are selected come first.
Work MaskedSelect(const Tensor& self, const Tensor& mask, const Tensor& out) {
  Ints shape = broadcast_shapes(self.shape, mask.shape);
  check_same_dtype(self, out);
  check_shape(out, {shape.product()});
  return [=] {
    const bool* set = read<bool>(mask.expand(shape));
    const char* from = read_bytes(self.expand(shape));
    with_size(size_of(self.dtype), [&](auto bytes) {
      char* to = out.data();
      for (int64_t i = 0, count = out.numel(); i < count; to += set[i++] * bytes) {
        std::memcpy(to, from + i * bytes, bytes);
      }
    });
  };
}

}  // namespace emu::ops
