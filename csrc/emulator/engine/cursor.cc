#include "emulator/engine/cursor.h"

namespace emu {

Cursor::Cursor(const Tensor& tensor, DType type)
    : view_(tensor.coalesce()),
      same_type_(tensor.dtype == type),
      element_size_(size_of(tensor.dtype)),
      block_element_size_(size_of(type)),
      load_(converter(type, tensor.dtype)),
      store_(converter(tensor.dtype, type)) {}

// Calls row(address, position in the block, length) for each run along the last axis.
template <class Row>
void Cursor::for_each_row(int64_t begin, int64_t count, Row row) const {
  if (count == 0) return;
  if (view_.rank() == 1) {
    return row(view_.base + (view_.offset + begin * view_.strides[0]) * element_size_, 0, count);
  }
  const int64_t last = view_.rank() - 1;
  const int64_t* shape = view_.shape.data();
  const int64_t* strides = view_.strides.data();
  Ints counters = view_.shape;
  int64_t* index = counters.data();
  int64_t offset = view_.offset;
  for (int64_t axis = last; axis >= 0; begin /= shape[axis--]) {
    index[axis] = begin % shape[axis];
    offset += index[axis] * strides[axis];
  }
  for (int64_t done = 0;;) {
    int64_t length = std::min(shape[last] - index[last], count - done);
    row(view_.base + offset * element_size_, done, length);
    if ((done += length) == count) return;
    offset -= index[last] * strides[last];
    index[last] = 0;
    for (int64_t axis = last - 1;; --axis) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= shape[axis] * strides[axis];
      index[axis] = 0;
    }
  }
}

char* Cursor::direct(int64_t begin, int64_t count) const {
  if (run_length() == 0) return nullptr;
  if (view_.rank() == 1) return view_.base + (view_.offset + begin) * element_size_;
  if (begin % view_.shape.back() + count > view_.shape.back()) return nullptr;
  char* first = nullptr;
  for_each_row(begin, count, [&](char* address, int64_t, int64_t) { first = address; });
  return first;
}

void Cursor::gather(int64_t begin, int64_t count, char* block) const {
  int64_t stride = view_.strides.back();
  for_each_row(begin, count, [&](const char* address, int64_t at, int64_t length) {
    load_(block + at * block_element_size_, 1, address, stride, length);
  });
}

void Cursor::scatter(int64_t begin, int64_t count, const char* block) const {
  int64_t stride = view_.strides.back();
  for_each_row(begin, count, [&](char* address, int64_t at, int64_t length) {
    store_(address, stride, block + at * block_element_size_, 1, length);
  });
}

}  // namespace emu
