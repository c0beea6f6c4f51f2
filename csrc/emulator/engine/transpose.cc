#include "emulator/engine/transpose.h"

#include <utility>

#include "emulator/engine/parallel.h"
#include "emulator/engine/vector.h"

// `index` is an expression in a parameter pack.
#ifdef __clang__
#define EMU_SHUFFLE(a, b, index) __builtin_shufflevector(a, b, (index)...)
#else
#define EMU_SHUFFLE(a, b, index) __builtin_shuffle(a, b, decltype(+a){(index)...})
#endif

namespace emu {
namespace {

// Smaller tensors fit in the first-level cache however they are walked.
constexpr int64_t kLeastElements = 1024;
constexpr int64_t kBand = 64;

// Where an item comes from when each block interleaves its first half with something else.
constexpr size_t source_of(size_t index, size_t block) {
  return index / block * block + index % block / 2;
}

template <class T>
struct Plane {
  // Turns a square in registers. Only shuffles within 16 bytes, or of whole such blocks, are one
  // instruction, so it turns each block by interleaving its rows, and then exchanges the blocks.
  template <size_t... kIndex>
  void square(int64_t row, int64_t column, std::index_sequence<kIndex...>) const {
    constexpr size_t kSide = sizeof...(kIndex), kBlock = std::min(kSide, 16 / sizeof(T));
    constexpr size_t kHalf = kBlock / 2;
    typedef T Row __attribute__((vector_size(kSide * sizeof(T))));
    using Stored = typename Register<T, kSide * sizeof(T)>::Type;
    Row lines[kSide] = {
        *reinterpret_cast<const Stored*>(from + (row + kIndex) * from_step + column)...};
#pragma GCC unroll 4
    for (size_t round = 1; round < kBlock; round *= 2) {
      Row before[kSide] = {lines[kIndex]...};
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide; i += 2) {
        Row a = before[source_of(i, kBlock)], b = before[source_of(i, kBlock) + kHalf];
        lines[i] = EMU_SHUFFLE(a, b, source_of(kIndex, kBlock) + kIndex % 2 * kSide);
        lines[i + 1] = EMU_SHUFFLE(a, b, kHalf + source_of(kIndex, kBlock) + kIndex % 2 * kSide);
      }
    }
    auto exchange = [&](auto gap) {
      constexpr size_t kGap = gap;
#pragma GCC unroll 16
      for (size_t i = 0; i + kGap < kSide; ++i) {
        if (i & kGap) continue;
        Row a = lines[i], b = lines[i + kGap];
        lines[i] = EMU_SHUFFLE(a, b, kIndex & kGap ? kSide + kIndex - kGap : kIndex);
        lines[i + kGap] = EMU_SHUFFLE(a, b, kIndex & kGap ? kSide + kIndex : kIndex + kGap);
      }
    };
    exchange(std::integral_constant<size_t, kBlock>());
    exchange(std::integral_constant<size_t, 2 * kBlock>());
    ((*reinterpret_cast<Stored*>(to + (column + kIndex) * to_step + row) = lines[kIndex]), ...);
  }

  // A last square overlaps the one before it.
  template <int64_t kSide>
  void in_squares() const {
    // So many rows at a time keep the lines that are read in the first-level cache.
    constexpr int64_t kRows = 32;
    for (int64_t top = 0; top < rows; top += kRows) {
      for (int64_t left = 0; left < columns; left += kSide) {
        for (int64_t row = top; row < std::min(top + kRows, rows); row += kSide) {
          square(std::min(row, rows - kSide), std::min(left, columns - kSide),
                 std::make_index_sequence<kSide>());
        }
      }
    }
  }

  // In the largest squares whose rows are one vector.
  void turn() const {
    const int64_t side = std::min(rows, columns);
#ifdef __x86_64__
    if constexpr (sizeof(T) <= 4) {
      if (side >= 16 && kIsa == Isa::Avx512) return with_avx512([*this] { in_squares<16>(); });
    }
    constexpr int64_t kSide = sizeof(T) <= 4 ? 8 : 4;
    if (side >= kSide && kIsa != Isa::Baseline) return with_avx2([*this] { in_squares<kSide>(); });
#endif
    if (side >= 4) return in_squares<4>();
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < columns; ++i) to[i * to_step + row] = from[row * from_step + i];
    }
  }

  T* to;
  const T* from;
  int64_t to_step, from_step, rows, columns;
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

}  // namespace

void transpose(int64_t element_size, void* to, int64_t to_step, const void* from, int64_t from_step,
               int64_t rows, int64_t columns) {
  auto turn = [=](auto element) {
    using T = decltype(element);
    Plane<T>{static_cast<T*>(to), static_cast<const T*>(from), to_step, from_step, rows, columns}
        .turn();
  };
  switch (element_size) {
    case 1: return turn(uint8_t());
    case 2: return turn(uint16_t());
    case 4: return turn(uint32_t());
    default: return turn(uint64_t());
  }
}

bool is_transposed(const Tensor& x) {
  return x.rank() > 1 && x.strides.back() > 1 && x.shape.back() > 1 && dense_axis(x) >= 0 &&
         x.numel() >= kLeastElements && size_of(x.dtype) <= 8;
}

void copy_transposed(Tensor to, Tensor from) {
  coalesce_together(to, from);
  const int64_t axis = dense_axis(from), rows = to.shape[axis], columns = to.shape.back();
  const int64_t to_step = to.strides[axis], from_step = from.strides.back();
  for (Tensor* x : {&to, &from}) {
    drop_axis(*x, x->rank() - 1);
    drop_axis(*x, axis);
  }
  const int64_t bands = (rows + kBand - 1) / kBand, size = size_of(to.dtype);
  parallel_for(
      to.numel() * bands, std::min(rows, kBand) * columns, [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          int64_t row = task % bands * kBand, target = row * to_step, source = row;
          for (int64_t i = to.rank() - 1, rest = task / bands; i >= 0; rest /= to.shape[i--]) {
            target += rest % to.shape[i] * to.strides[i];
            source += rest % to.shape[i] * from.strides[i];
          }
          transpose(size, to.data() + target * size, to_step, from.data() + source * size,
                    from_step, columns, std::min(kBand, rows - row));
        }
      });
}

}  // namespace emu
