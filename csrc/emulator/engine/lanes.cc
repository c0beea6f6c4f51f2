#include "emulator/engine/lanes.h"

#include <algorithm>

namespace emu {
namespace {

// Four by four elements, which every instruction set shuffles in registers.
template <class T>
[[gnu::always_inline]] inline void transpose_tile(T* to, int64_t to_step, const T* from,
                                                  int64_t from_step) {
  typedef T Row __attribute__((vector_size(4 * sizeof(T)), aligned(sizeof(T)), may_alias));
  auto in = [&](int64_t i) { return reinterpret_cast<const Row*>(from + i * from_step); };
  auto out = [&](int64_t i) { return reinterpret_cast<Row*>(to + i * to_step); };
  Row a = *in(0), b = *in(1), c = *in(2), d = *in(3);
  Row ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
  Row cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
  *out(0) = Row{ab_low[0], ab_low[1], cd_low[0], cd_low[1]};
  *out(1) = Row{ab_low[2], ab_low[3], cd_low[2], cd_low[3]};
  *out(2) = Row{ab_high[0], ab_high[1], cd_high[0], cd_high[1]};
  *out(3) = Row{ab_high[2], ab_high[3], cd_high[2], cd_high[3]};
}

}  // namespace

template <class T>
void transpose(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t rows,
               int64_t columns) {
  if (rows < 4 || columns < 4) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < columns; ++i) to[i * to_step + row] = from[row * from_step + i];
    }
    return;
  }
  // A last tile overlaps the one before it. The blocks keep both sides in the first-level cache.
  constexpr int64_t kBlock = 64;
  for (int64_t top = 0; top < rows; top += kBlock) {
    for (int64_t left = 0; left < columns; left += kBlock) {
      int64_t bottom = std::min(top + kBlock, rows), right = std::min(left + kBlock, columns);
      auto tile = [&](int64_t row, int64_t column) {
        row = std::min(row, rows - 4), column = std::min(column, columns - 4);
        transpose_tile(to + column * to_step + row, to_step, from + row * from_step + column,
                       from_step);
      };
      // The inner loop walks along the side whose lines are far apart.
      if (from_step > to_step) {
        for (int64_t row = top; row < bottom; row += 4) {
          for (int64_t column = left; column < right; column += 4) tile(row, column);
        }
      } else {
        for (int64_t column = left; column < right; column += 4) {
          for (int64_t row = top; row < bottom; row += 4) tile(row, column);
        }
      }
    }
  }
}

template void transpose(float*, int64_t, const float*, int64_t, int64_t, int64_t);
template void transpose(double*, int64_t, const double*, int64_t, int64_t, int64_t);
template void transpose(int32_t*, int64_t, const int32_t*, int64_t, int64_t, int64_t);

}  // namespace emu
