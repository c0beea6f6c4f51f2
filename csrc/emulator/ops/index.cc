// Operators that read or write whole slices, chosen by index tensors.
#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// Index tensors for a run of axes, which starts at `first`.
struct Selection {
  Selection(const Ints& of, int64_t first_axis, const Tensors& tensors, Bounds rule)
      : shape(of), first(first_axis), indices(tensors), bounds(rule) {
    require(!indices.empty() && last() <= std::max<int64_t>(shape.size(), 1), "a tensor of shape ",
            shape, " cannot take ", last(), " indices");
    for (const Tensor& index : indices) index_shape = broadcast_shapes(index_shape, index.shape);
  }

  int64_t last() const { return first + int64_t(indices.size()); }
  int64_t count() const { return index_shape.product(); }
  Around around() const { return {shape, first, last()}; }
  Ints result_shape() const { return shape.slice(0, first) + index_shape + shape.slice(last()); }

  // The row-major position that each index names within the run of axes.
  const int64_t* positions() const {
    int64_t total = count(), axis = first;
    int64_t* result = scratch({total}, DType::Int64).data<int64_t>();
    for (const Tensor& index : indices) {
      const int64_t* values = read<int64_t>(index.expand(index_shape));
      int64_t extent = shape.empty() ? 1 : shape[axis];
      for (int64_t i = 0; i < total; ++i) {
        int64_t position = checked_index(values[i], extent, bounds);
        result[i] = axis == first ? position : result[i] * extent + position;
      }
      ++axis;
    }
    return result;
  }

  Ints shape;
  int64_t first;
  Tensors indices;
  Bounds bounds;
  Ints index_shape;
};

// An empty tensor in the list stands for a whole axis. CANN leaves masks and gaps between indices
// to the AI CPU; no kernel passes them, so they are not modelled.
Selection from_list(const Tensor& self, const Tensors& indices) {
  auto first = std::find_if(indices.begin(), indices.end(), [](auto& x) { return x.numel(); });
  for (auto index = first; index != indices.end(); ++index) {
    require(index->numel() && index->dtype != DType::Bool,
            "the emulator takes only adjacent integer indices");
  }
  Selection selection(self.shape, first - indices.begin(), {first, indices.end()}, Bounds::Wrapped);
  require(selection.result_shape().size() <= 8, "the selection has more than 8 axes");
  return selection;
}

Work take(const Tensor& self, const Selection& selection, const Tensor& out) {
  check_same_dtype(self, out);
  return [=] {
    if (self.numel() == 0 || out.numel() == 0) return;
    const int64_t* positions = selection.positions();
    const char* from = read_bytes(self);
    Around x = selection.around();
    int64_t count = selection.count();
    write_bytes(out, false, [&](char* to) {
      with_size(x.inner * size_of(self.dtype), [&](auto bytes) {
        parallel_for(x.outer * count, x.inner, [=](int64_t begin, int64_t end) {
          for (int64_t at = begin, outer = begin / count; at < end; ++outer) {
            const char* block = from + outer * x.extent * bytes;
            for (int64_t start = outer * count, stop = std::min(end, start + count); at < stop;
                 ++at) {
              std::memcpy(to + at * bytes, block + positions[at - start] * bytes, bytes);
            }
          }
        });
      });
    });
  };
}

void replace(const Tensor& self, const Selection& selection, const Tensor& values) {
  const int64_t* positions = selection.positions();
  const char* from = read_bytes(values);
  Around x = selection.around();
  int64_t count = selection.count();
  write_bytes(self, true, [&](char* to) {
    with_size(x.inner * size_of(self.dtype), [&](auto bytes) {
      parallel_for(x.outer, count * x.inner, [=](int64_t begin, int64_t end) {
        for (int64_t outer = begin; outer < end; ++outer) {
          for (int64_t i = 0; i < count; ++i) {
            std::memcpy(to + (outer * x.extent + positions[i]) * bytes,
                        from + (outer * count + i) * bytes, bytes);
          }
        }
      });
    });
  });
}

// Adds weight(position) * values to the selected slices. Threads share out the axes that are not
// indexed, so repeated indices never race.
template <class T, class Weight>
void accumulate(T* to, Around x, const int64_t* positions, int64_t count, const T* from,
                Weight weight) {
  constexpr int64_t kColumns = 256;
  int64_t bands = (x.inner + kColumns - 1) / kColumns;
  parallel_for(x.outer * bands, count * x.inner / bands, [=](int64_t begin, int64_t end) {
    for (int64_t outer = begin / bands; outer * bands < end; ++outer) {
      int64_t left = std::max<int64_t>(begin - outer * bands, 0) * kColumns;
      int64_t right = std::min((end - outer * bands) * kColumns, x.inner);
      for (int64_t i = 0; i < count; ++i) {
        T* row = to + (outer * x.extent + positions[i]) * x.inner;
        const T* added = from + (outer * count + i) * x.inner;
        T factor = weight(positions[i]);
        auto add_row = [=] {
#pragma GCC ivdep
          for (int64_t j = left; j < right; ++j) row[j] += factor * added[j];
        };
        right - left < 16 ? add_row() : vectorized_for<T>(add_row);
      }
    }
  });
}

void add(const Tensor& self, const Selection& selection, const Tensor& values, Scalar alpha) {
  with_compute_type<kReal>(self.dtype, [&](auto zero) {
    using T = decltype(zero);
    const int64_t* positions = selection.positions();
    Written<T> sums(self, true);
    accumulate(sums.data(), selection.around(), positions, selection.count(), read<T>(values),
               [factor = value_as<T>(alpha)](int64_t) { return factor; });
  });
}

Selection along(const Tensor& self, int64_t dim, const Tensor& index,
                Bounds bounds = Bounds::Trusted) {
  require(index.rank() <= 1, "the index has shape ", index.shape);
  return {self.shape, wrap_axis(dim, self.rank()), {index.view({index.numel()})}, bounds};
}

}  // namespace

Work Index(const Tensor& self, const Tensors& indices, const Tensor& out) {
  Selection selection = from_list(self, indices);
  check_shape(out, selection.result_shape());
  return take(self, selection, out);
}

Work IndexSelect(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& out) {
  Selection selection = along(self, dim, index, Bounds::Tested);
  require(self.rank() || index.numel() == 1, "a 0-d tensor takes one index");
  check_shape(out, self.rank() ? selection.result_shape() : Ints());
  return take(self, selection, out);
}

Work RepeatInterleaveWithDim(const Tensor& self, const Tensor& repeats, int64_t dim,
                             int64_t output_size, const Tensor& out) {
  int64_t axis = wrap_axis(dim, self.rank()), extent = self.size(axis);
  check_same_dtype(self, out);
  check_shape(out, self.shape.with(axis, output_size));
  return [=, counts = repeats.expand({extent})] {
    Tensor index = scratch({output_size}, DType::Int64);
    const int64_t* count = read<int64_t>(counts);
    int64_t total = 0;
    for (int64_t i = 0; i < extent; total += count[i++]) {
      require(count[i] >= 0 && count[i] <= output_size - total, "the repeats exceed outputSize");
      std::fill_n(index.data<int64_t>() + total, count[i], i);
    }
    require(total == output_size, "the repeats fall short of outputSize");
    take(self, along(self, axis, index), out)();
  };
}

Work IndexPutImpl(const Tensor& self, const Tensors& indices, const Tensor& values,
                  bool accumulates, bool) {
  check_same_dtype(self, values);
  if (self.numel() == 0 || values.numel() == 0) return [] {};
  Selection selection = from_list(self, indices);
  return [=, source = values.expand(selection.result_shape())] {
    accumulates ? add(self, selection, source, 1) : replace(self, selection, source);
  };
}

// CANN adds into `self` itself unless it has had to copy it, and copies that to `out`; with an
// empty source it leaves `out` unwritten. So pass one tensor as both.
Work IndexAdd(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
              const Scalar& alpha, const Tensor& out) {
  check_same_dtype(self, source, out);
  check_same_shape(self, out);
  Selection selection = along(self, dim, index);
  check_shape(source.rank() ? source : source.unsqueeze(0), selection.result_shape());
  return [=] {
    if (self.numel() == 0 || source.numel() == 0) return;
    Tensor sums = dense(self, self.dtype);
    add(sums, selection, source, alpha);
    copy_if_distinct(out, sums);
  };
}

Work EmbeddingDenseBackward(const Tensor& grad, const Tensor& indices, int64_t rows,
                            int64_t padding_idx, bool scale_by_frequency, const Tensor& out) {
  int64_t width = grad.size(-1), count = indices.numel();
  require(grad.numel() == count * width, "grad ", grad.shape, " does not fit indices ",
          indices.shape);
  check_shape(out, {rows, width});
  return [=] {
    Written<float> sums(out);
    fill(sums.tensor(), 0);
    if (grad.numel() == 0) return;
    const int64_t* positions = Selection(out.shape, 0, {indices}, Bounds::Trusted).positions();
    std::vector<int64_t> uses(scale_by_frequency ? rows : 0);
    for (int64_t i = 0; scale_by_frequency && i < count; ++i) ++uses[positions[i]];
    accumulate(sums.data(), Around(out.shape, 0), positions, count, read<float>(grad),
               [&](int64_t row) { return scale_by_frequency ? 1.f / uses[row] : 1.f; });
    if (padding_idx >= 0 && padding_idx < rows) fill(sums.tensor().select(0, padding_idx), 0);
  };
}

}  // namespace emu::ops
