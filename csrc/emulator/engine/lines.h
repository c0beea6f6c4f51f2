// For operators that work along one axis: scans, sorts and searches for an extreme.
#pragma once

#include "emulator/engine/dense.h"
#include "emulator/engine/parallel.h"

namespace emu {

// A row-major tensor as [outer, length, inner] around one axis.
struct Lines {
  Lines(const Tensor& x, int64_t dim) : axis(wrap_axis(dim, x.rank())), length(x.size(axis)) {
    for (int64_t i = 0; i < x.rank(); ++i) {
      if (i != axis) (i < axis ? outer : inner) *= x.shape[i];
    }
  }

  // Calls body(o, first, width) for runs of neighbouring lines, which it can walk side by side.
  template <class Body>
  void for_each_run(const Body& body) const {
    const int64_t runs = (inner + kRun - 1) / kRun;
    parallel_for(outer * runs, length * std::min(inner, kRun), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        int64_t first = task % runs * kRun;
        body(task / runs, first, std::min(kRun, inner - first));
      }
    });
  }

  static constexpr int64_t kRun = 512;
  int64_t axis;
  int64_t length;
  int64_t outer = 1;
  int64_t inner = 1;
};

// A view of x whose rows are its lines along `dim`.
inline Tensor axis_last(const Tensor& x, int64_t dim) { return x.rank() ? x.movedim(dim, -1) : x; }

// Inside Work: x rounded to `dtype`, for operators that convert their input before they compute.
inline Tensor rounded_to(const Tensor& x, DType dtype) {
  bool exact =
      x.dtype == dtype || (compute_type(dtype) == dtype && promote(x.dtype, dtype) == dtype);
  return exact ? x : dense(x, dtype);
}

}  // namespace emu
