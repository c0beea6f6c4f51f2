// Sorting, through unsigned keys that order as their values do.
#pragma once

#include <algorithm>
#include <vector>

#include "emulator/opbase/element.h"

namespace emu {

// NaN is above everything, and the two zeros are equal.
template <class T>
uint64_t sort_key(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Bits kSign = Bits(1) << (8 * sizeof(T) - 1);
  Bits bits = bit_cast<Bits>(T(value + 0));
  if (std::is_integral_v<T>) return bits ^ kSign;
  return value != value ? ~Bits(0) : bits ^ (bits & kSign ? ~Bits(0) : kSign);
}

struct Ranked {
  bool operator<(const Ranked& other) const {
    return (key < other.key) | ((key == other.key) & (index < other.index));
  }
  uint64_t key;
  int64_t index;
};

// Orders one line after another, reusing its memory.
class Sorter {
 public:
  // The first `count` positions in sorted order, valid until the next call. Ties keep their order.
  template <class T>
  const Ranked* first(int64_t count, const T* values, int64_t length, bool descending) {
    const uint64_t flip = descending ? ~uint64_t(0) : 0;
    const bool few = count > 0 && count * 16 <= length;
    items_.resize(few ? count : length);
    for (int64_t i = 0; i < int64_t(items_.size()); ++i)
      items_[i] = {sort_key(values[i]) ^ flip, i};
    if (few) {
      std::make_heap(items_.begin(), items_.end());
      T worst = values[items_[0].index];
      for (int64_t i = count; i < length; ++i) {
        if (descending ? values[i] <= worst : values[i] >= worst) continue;
        offer({sort_key(values[i]) ^ flip, i});
        worst = values[items_[0].index];
      }
      std::sort_heap(items_.begin(), items_.end());
    } else {
      sort();
    }
    return items_.data();
  }

 private:
  // Puts `item` in the heap in place of the last in order, if it comes before that.
  void offer(Ranked item);
  void sort();
  void radix_sort();

  std::vector<Ranked> items_;
  std::vector<Ranked> spare_;
};

}  // namespace emu
