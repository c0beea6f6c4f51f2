#include "emulator/engine/order.h"

#include <algorithm>
#include <utility>

namespace emu {

void Sorter::offer(Ranked item) {
  if (!(item < items_[0])) return;
  std::pop_heap(items_.begin(), items_.end());
  items_.back() = item;
  std::push_heap(items_.begin(), items_.end());
}

void Sorter::sort() {
  if (items_.size() < 48) {
    std::sort(items_.begin(), items_.end());
  } else {
    radix_sort();
  }
}

void Sorter::radix_sort() {
  uint64_t varying = 0;
  for (const Ranked& item : items_) varying |= item.key ^ items_[0].key;
  spare_.resize(items_.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if (!(varying >> shift & 255)) continue;
    size_t starts[256] = {}, total = 0;
    for (const Ranked& item : items_) ++starts[item.key >> shift & 255];
    for (size_t& start : starts) total += std::exchange(start, total);
    for (const Ranked& item : items_) spare_[starts[item.key >> shift & 255]++] = item;
    items_.swap(spare_);
  }
}

}  // namespace emu
