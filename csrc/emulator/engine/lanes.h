// Vectors across planes. A loop over windows vectorises badly along a row, where it meets strides,
// borders and short rows; with several planes interleaved, each of its steps is one whole vector.
#pragma once

#include <algorithm>
#include <cstdint>

#include "emulator/engine/transpose.h"

namespace emu {

constexpr int64_t kLanes = 16;

template <class T>
struct LanesOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T)), aligned(sizeof(T)), may_alias));
};

// The vector that starts at this element.
template <class T>
const typename LanesOf<T>::Type& lanes(const T* first) {
  return *reinterpret_cast<const typename LanesOf<T>::Type*>(first);
}
template <class T>
typename LanesOf<T>::Type& lanes(T* first) {
  return *reinterpret_cast<typename LanesOf<T>::Type*>(first);
}

// Zeroed memory of one thread, aligned for vectors. Unlike scratch, it may be made in parallel_for.
template <class T>
class LaneBuffer {
 public:
  explicit LaneBuffer(int64_t vectors) : vectors_(new Vector[vectors]()), count_(vectors) {}
  ~LaneBuffer() { delete[] vectors_; }
  LaneBuffer(const LaneBuffer&) = delete;

  T* data() const { return reinterpret_cast<T*>(vectors_); }
  void clear() const { std::fill_n(data(), count_ * kLanes, T(0)); }
  // Interleaves `size` elements of each of `planes` <= kLanes planes that lie `step` apart.
  void load(const T* from, int64_t step, int64_t planes, int64_t size) const {
    transpose(data(), kLanes, from, step, planes, size);
  }
  void store(T* to, int64_t step, int64_t planes, int64_t size) const {
    transpose<T>(to, step, data(), kLanes, size, planes);
  }

 private:
  struct alignas(64) Vector {
    T values[kLanes];
  };
  Vector* vectors_;
  int64_t count_;
};

}  // namespace emu
