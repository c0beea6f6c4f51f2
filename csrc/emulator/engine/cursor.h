// The strided loop under every pointwise operator, reduction and copy.
#pragma once

#include "emulator/engine/convert.h"
#include "emulator/opbase/tensor.h"

namespace emu {

// Elements per block: a few blocks of any type fit in the first-level cache.
constexpr int64_t kBlock = 1024;

// Presents any view as a flat array of `type`, in row-major order, a block at a time.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Tensor& tensor, DType type);

  // The tensor's own memory for elements begin..begin+count, or null if they need gathering or
  // converting.
  char* direct(int64_t begin, int64_t count) const;
  void gather(int64_t begin, int64_t count, char* block) const;
  void scatter(int64_t begin, int64_t count, const char* block) const;

  // The elements, in place if possible and otherwise in `spare`.
  template <class T>
  const T* read(int64_t begin, int64_t count, T* spare) const {
    if (char* own = direct(begin, count)) return reinterpret_cast<const T*>(own);
    gather(begin, count, reinterpret_cast<char*>(spare));
    return spare;
  }

  // After how many elements a broadcast row or number repeats; 0 for any other view.
  int64_t period() const {
    return view_.strides[0] != 0 ? 0
           : view_.rank() == 1   ? 1
           : view_.rank() == 2   ? view_.shape[1]
                                 : 0;
  }
  // The length of the runs that `direct` can give, or 0 if it can give none.
  int64_t run_length() const {
    return same_type_ && view_.strides.back() == 1 ? view_.shape.back() : 0;
  }

 private:
  template <class Row>
  void for_each_row(int64_t begin, int64_t count, Row row) const;

  Tensor view_;
  bool same_type_ = false;
  int64_t element_size_ = 0;
  int64_t block_element_size_ = 0;
  Convert load_ = nullptr;
  Convert store_ = nullptr;
};

}  // namespace emu
