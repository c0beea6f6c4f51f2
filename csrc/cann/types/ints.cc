#include "cann/types/ints.h"

#include "cann/types/error.h"

namespace cann {

Ints& Ints::operator=(const Ints& other) {
  if (this == &other) return *this;
  if (!heap_ && !other.heap_) {
    // Item by item: a wide load of items that were just stored singly would stall.
#pragma GCC unroll 8
    for (int32_t i = 0; i < kInline; ++i) {
      if (i == other.size_) break;
      inline_[i] = other.inline_[i];
    }
    size_ = other.size_;
  } else {
    size_ = 0;
    append(other.begin(), other.end());
  }
  return *this;
}

Ints Ints::filled(int64_t count, int64_t value) {
  Ints result;
  for (int64_t i = 0; i < count; ++i) result.push_back(value);
  return result;
}

Ints Ints::range(int64_t first, int64_t last) {
  Ints result;
  for (int64_t i = first; i < last; ++i) result.push_back(i);
  return result;
}

void Ints::insert(int64_t index, int64_t value) {
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
}

void Ints::erase(int64_t index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

Ints Ints::slice(int64_t first, int64_t last) const {
  auto place = [&](int64_t i) { return std::clamp<int64_t>(i < 0 ? i + size_ : i, 0, size_); };
  return Ints(begin() + place(first), begin() + std::max(place(first), place(last)));
}

Ints Ints::with(int64_t index, int64_t value) const {
  require(index >= -size_ && index < size_, "index ", index, " is out of range for ", *this);
  Ints result = *this;
  result[index < 0 ? index + size_ : index] = value;
  return result;
}

void Ints::grow() {
  auto* larger = new int64_t[2 * capacity_];
  std::copy(begin(), end(), larger);
  delete[] heap_;
  heap_ = larger;
  capacity_ *= 2;
}

}  // namespace cann
