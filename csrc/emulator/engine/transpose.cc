#include "emulator/engine/transpose.h"

#include <cstring>

#include "emulator/engine/parallel.h"
#include "emulator/engine/vector.h"

#ifdef __clang__
#define EMU_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define EMU_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, decltype(+a){__VA_ARGS__})
#endif

namespace emu {
namespace {

// Smaller tensors fit in the first-level cache however they are walked.
constexpr int64_t kLeastElements = 1024;
constexpr int64_t kSquare = 8;
constexpr int64_t kTile = 32;

// to[row * to_stride + column] = from[column * from_stride + row]
template <class T>
struct Plane {
  // Three rounds of interleaving turn eight vectors of eight elements around.
  void square(int64_t row, int64_t column) const {
    typedef T Vector __attribute__((vector_size(kSquare * sizeof(T))));
    Vector lines[kSquare], next[kSquare];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSquare; ++i) {
      std::memcpy(&lines[i], from + (column + i) * from_stride + row, sizeof(Vector));
    }
#pragma GCC unroll 3
    for (int round = 0; round < 3; ++round) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kSquare / 2; ++i) {
        next[2 * i] = EMU_SHUFFLE(lines[i], lines[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
        next[2 * i + 1] = EMU_SHUFFLE(lines[i], lines[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
      }
#pragma GCC unroll 8
      for (int64_t i = 0; i < kSquare; ++i) lines[i] = next[i];
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSquare; ++i) {
      std::memcpy(to + (row + i) * to_stride + column, &lines[i], sizeof(Vector));
    }
  }

  void elements(int64_t first_row, int64_t last_row, int64_t first, int64_t last) const {
    for (int64_t row = first_row; row < last_row; ++row) {
      for (int64_t column = first; column < last; ++column) {
        to[row * to_stride + column] = from[column * from_stride + row];
      }
    }
  }

  void band(int64_t rows, int64_t columns) const {
    const int64_t whole_rows = rows / kSquare * kSquare;
    for (int64_t first = 0; first < columns; first += kTile) {
      int64_t last = std::min(first + kTile, columns), whole = last / kSquare * kSquare;
      for (int64_t row = 0; row < whole_rows; row += kSquare) {
        for (int64_t column = first; column < whole; column += kSquare) square(row, column);
      }
      if (whole < last) elements(0, whole_rows, whole, last);
      elements(whole_rows, rows, first, last);
    }
  }

  T* to;
  const T* from;
  int64_t to_stride, from_stride;
};

int64_t dense_axis(const Tensor& x) {
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.strides[axis] == 1 && x.shape[axis] > 1) return axis;
  }
  return -1;
}

void drop_axis(Tensor& x, int64_t axis) {
  x.shape.erase(axis);
  x.strides.erase(axis);
}

// Merges neighbouring axes wherever both views allow it.
void coalesce_together(Tensor& a, Tensor& b) {
  for (int64_t axis = a.rank() - 2; axis >= 0; --axis) {
    auto joins = [&](const Tensor& x) {
      return x.shape[axis] == 1 || x.strides[axis] == x.strides[axis + 1] * x.shape[axis + 1];
    };
    if (!joins(a) || !joins(b)) continue;
    for (Tensor* x : {&a, &b}) {
      x->shape[axis + 1] *= x->shape[axis];
      drop_axis(*x, axis);
    }
  }
}

template <class T>
void copy_planes(Tensor to, Tensor from) {
  coalesce_together(to, from);
  const int64_t axis = dense_axis(from), rows = to.shape[axis], columns = to.shape.back();
  const Plane<T> first{to.data<T>(), from.data<T>(), to.strides[axis], from.strides.back()};
  for (Tensor* x : {&to, &from}) {
    drop_axis(*x, x->rank() - 1);
    drop_axis(*x, axis);
  }
  const int64_t bands = (rows + kTile - 1) / kTile;
  parallel_for(
      to.numel() * bands, std::min(rows, kTile) * columns, [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          Plane<T> plane = first;
          int64_t row = task % bands * kTile;
          plane.to += row * plane.to_stride;
          plane.from += row;
          for (int64_t i = to.rank() - 1, rest = task / bands; i >= 0; rest /= to.shape[i--]) {
            plane.to += rest % to.shape[i] * to.strides[i];
            plane.from += rest % to.shape[i] * from.strides[i];
          }
          vectorized([=] { plane.band(std::min(kTile, rows - row), columns); });
        }
      });
}

}  // namespace

bool is_transposed(const Tensor& x) {
  return x.rank() > 1 && x.strides.back() > 1 && x.shape.back() > 1 && dense_axis(x) >= 0 &&
         x.numel() >= kLeastElements && size_of(x.dtype) <= 8;
}

void copy_transposed(const Tensor& to, const Tensor& from) {
  switch (size_of(to.dtype)) {
    case 1: return copy_planes<uint8_t>(to, from);
    case 2: return copy_planes<uint16_t>(to, from);
    case 4: return copy_planes<uint32_t>(to, from);
    default: return copy_planes<uint64_t>(to, from);
  }
}

}  // namespace emu
