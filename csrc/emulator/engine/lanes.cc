#include "emulator/engine/lanes.h"

#include <utility>

#include "emulator/engine/vector.h"

// `index` is an expression in a parameter pack.
#ifdef __clang__
#define EMU_SHUFFLE(a, b, index) __builtin_shufflevector(a, b, (index)...)
#else
#define EMU_SHUFFLE(a, b, index) __builtin_shuffle(a, b, decltype(a < b){(index)...})
#endif

namespace emu {
namespace {

// Transposes a square in registers: each round interleaves the rows of its upper and lower half.
template <class T, size_t... kIndex>
void transpose_tile(T* to, int64_t to_step, const T* from, int64_t from_step,
                    std::index_sequence<kIndex...>) {
  constexpr size_t kSide = sizeof...(kIndex), kHalf = kSide / 2;
  typedef T Row __attribute__((vector_size(kSide * sizeof(T))));
  typedef Row Stored __attribute__((aligned(sizeof(T)), may_alias));
  Row rows[kSide] = {*reinterpret_cast<const Stored*>(from + kIndex * from_step)...};
#pragma GCC unroll 4
  for (size_t round = 1; round < kSide; round *= 2) {
    Row before[kSide] = {rows[kIndex]...};
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      rows[2 * i] = EMU_SHUFFLE(before[i], before[i + kHalf], kIndex / 2 + kIndex % 2 * kSide);
      rows[2 * i + 1] =
          EMU_SHUFFLE(before[i], before[i + kHalf], kHalf + kIndex / 2 + kIndex % 2 * kSide);
    }
  }
  ((*reinterpret_cast<Stored*>(to + kIndex * to_step) = rows[kIndex]), ...);
}

// A last tile overlaps the one before it.
template <int64_t kSide, class T>
void transpose_in_tiles(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t rows,
                        int64_t columns) {
  // Bands of rows keep the lines that are read in the first-level cache.
  constexpr int64_t kBand = 16;
  for (int64_t top = 0; top < rows; top += kBand) {
    for (int64_t left = 0; left < columns; left += kSide) {
      for (int64_t next = top; next < std::min(top + kBand, rows); next += kSide) {
        int64_t row = std::min(next, rows - kSide), column = std::min(left, columns - kSide);
        transpose_tile(to + column * to_step + row, to_step, from + row * from_step + column,
                       from_step, std::make_index_sequence<kSide>());
      }
    }
  }
}

}  // namespace

template <class T>
void transpose(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t rows,
               int64_t columns) {
  int64_t side = std::min(rows, columns);
#ifdef __x86_64__
  if constexpr (sizeof(T) == 4) {
    if (kIsa == Isa::Avx512 && side >= 8) {
      return with_avx512([=] {
        side >= 16 ? transpose_in_tiles<16>(to, to_step, from, from_step, rows, columns)
                   : transpose_in_tiles<8>(to, to_step, from, from_step, rows, columns);
      });
    }
  }
#endif
  if (side >= 4) return transpose_in_tiles<4>(to, to_step, from, from_step, rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) to[i * to_step + row] = from[row * from_step + i];
  }
}

template void transpose(float*, int64_t, const float*, int64_t, int64_t, int64_t);
template void transpose(double*, int64_t, const double*, int64_t, int64_t, int64_t);
template void transpose(int32_t*, int64_t, const int32_t*, int64_t, int64_t, int64_t);

}  // namespace emu
