#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace cann {

// A vector of int64_t that holds a shape, strides or axes without touching the heap.
class Ints {
 public:
  using value_type = int64_t;

  Ints() {}
  Ints(std::initializer_list<int64_t> values) { append(values.begin(), values.end()); }
  template <class It, class = std::enable_if_t<!std::is_arithmetic_v<It>>>
  Ints(It first, It last) {
    append(first, last);
  }
  Ints(const Ints& other) { *this = other; }
  Ints& operator=(const Ints& other);
  ~Ints() { delete[] heap_; }

  static Ints filled(int64_t count, int64_t value);
  static Ints range(int64_t first, int64_t last);

  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return heap_ ? heap_ : inline_; }
  const int64_t* data() const { return heap_ ? heap_ : inline_; }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size_; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t& operator[](int64_t i) { return data()[i]; }
  int64_t operator[](int64_t i) const { return data()[i]; }
  int64_t& back() { return data()[size_ - 1]; }
  int64_t back() const { return data()[size_ - 1]; }

  void push_back(int64_t value) {
    if (size_ == capacity_) grow();
    data()[size_++] = value;
  }
  void insert(int64_t index, int64_t value);
  void erase(int64_t index);

  int64_t product() const {
    int64_t result = 1;
    for (int64_t value : *this) result *= value;
    return result;
  }
  bool contains(int64_t value) const { return std::find(begin(), end(), value) != end(); }
  // Items first..last, where a negative position counts from the end, as in Python.
  Ints slice(int64_t first, int64_t last = INT64_MAX) const;
  // A copy with one item replaced; a negative index counts from the end.
  Ints with(int64_t index, int64_t value) const;

  bool operator==(const Ints& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator!=(const Ints& other) const { return !(*this == other); }
  // Concatenation.
  friend Ints operator+(Ints left, const Ints& right) {
    left.append(right.begin(), right.end());
    return left;
  }

 private:
  static constexpr int32_t kInline = 8;

  template <class It>
  void append(It first, It last) {
    for (; first != last; ++first) push_back(*first);
  }
  void grow();

  int32_t size_ = 0;
  int32_t capacity_ = kInline;
  int64_t* heap_ = nullptr;
  int64_t inline_[kInline];
};

}  // namespace cann
