// What the operators that move elements by index share. All of it is for use inside Work.
#pragma once

#include <cstring>

#include "emulator/engine/dense.h"

namespace emu {

// What an operator's kernel on Atlas A2 does with an index. Only IndexSelect's tests it in CANN
// 8.1. The others trust it, and some of them count a negative one from the end.
enum class Bounds { Tested, Trusted, Wrapped };

inline int64_t checked_index(int64_t index, int64_t extent, Bounds bounds) {
  if (__builtin_expect(uint64_t(index) < uint64_t(extent), true)) return index;
  if (bounds == Bounds::Wrapped && index < 0 && index >= -extent) return index + extent;
  // Temporaries, so that the caller's loop need not keep these in memory.
  fail("index ", +index,
       bounds == Bounds::Tested ? " is out of range for"
                                : ", which a chip would not test, lies outside",
       " an axis of size ", +extent);
}

// A row-major shape as three extents: before, within and after axes first..last.
struct Around {
  Around(const Ints& shape, int64_t first, int64_t last)
      : outer(shape.slice(0, first).product()),
        extent(shape.slice(first, last).product()),
        inner(shape.slice(last).product()) {}
  Around(const Ints& shape, int64_t axis) : Around(shape, axis, axis + 1) {}
  int64_t outer, extent, inner;
};

// Calls `use` with a size in bytes, as a constant where it is an element's, so that a memcpy of
// it is one move.
template <class Use>
void with_size(int64_t bytes, Use use) {
  switch (bytes) {
    case 1: return use(std::integral_constant<int64_t, 1>());
    case 2: return use(std::integral_constant<int64_t, 2>());
    case 4: return use(std::integral_constant<int64_t, 4>());
    case 8: return use(std::integral_constant<int64_t, 8>());
    default: return use(bytes);
  }
}

// Calls `write` with the bytes of a contiguous stand-in for `target`, which then reach it. With
// `keep`, they start as the target's own.
template <class Write>
void write_bytes(const Tensor& target, bool keep, Write write) {
  bool direct = target.is_contiguous();
  Tensor staged =
      keep || direct ? dense(target, target.dtype) : scratch(target.shape, target.dtype);
  write(staged.data());
  if (!direct) copy(target, staged);
}

inline const char* read_bytes(const Tensor& x) { return dense(x, x.dtype).data(); }

// Copies unless both are the same view.
inline void copy_if_distinct(const Tensor& to, const Tensor& from) {
  if (to.data() != from.data() || to.strides != from.strides) copy(to, from);
}

}  // namespace emu
