// Vectors across planes. A loop over windows vectorises badly along a row, where it meets strides,
// borders and short rows; with several planes interleaved, each of its steps is one whole vector.
#pragma once

#include <algorithm>
#include <cstdint>

#include "emulator/engine/transpose.h"
#include "emulator/engine/vector.h"

namespace emu {

constexpr int64_t kLanes = 16;

// kLanes values, in registers of kBytes.
template <class T, int kBytes>
class Lanes {
 public:
  Lanes() = default;
  explicit Lanes(const T* from) {
    each([&](int i) { parts_[i] = reinterpret_cast<const Part*>(from)[i]; });
  }
  void store(T* to) const {
    each([&](int i) { reinterpret_cast<Part*>(to)[i] = parts_[i]; });
  }

  Lanes& add_product(T a, const Lanes& x) {
    each([&](int i) { parts_[i] += a * x.parts_[i]; });
    return *this;
  }
  Lanes& add_product(const Lanes& a, const Lanes& x) {
    each([&](int i) { parts_[i] += a.parts_[i] * x.parts_[i]; });
    return *this;
  }

 private:
  using Part = typename Register<T, kBytes>::Type;
  static constexpr int kParts = kLanes * sizeof(T) / kBytes;

  template <class Body>
  static void each(Body body) {
#pragma GCC unroll 8
    for (int i = 0; i < kParts; ++i) body(i);
  }

  Part parts_[kParts] = {};
};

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
