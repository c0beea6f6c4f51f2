// For operators that are not pointwise: tensors as plain row-major arrays of a compute type.
// Permute a tensor first to choose the order. All of this is for use inside Work.
#pragma once

#include <exception>

#include "emulator/engine/pointwise.h"
#include "emulator/opbase/scratch.h"

namespace emu {

// x itself if it is contiguous and of this dtype, otherwise a converted copy.
inline Tensor dense(const Tensor& x, DType dtype) {
  if (x.dtype == dtype && x.is_contiguous()) return x;
  Tensor staged = scratch(x.shape, dtype);
  copy(staged, x);
  return staged;
}

// The elements of x; null if it is absent.
template <class T>
const T* read(const Tensor& x) {
  return x ? dense(x, kDTypeOf<T>).template data<T>() : nullptr;
}

// An array to write a result into. It reaches the tensor when this goes out of scope.
template <class T>
class Written {
 public:
  // With `keep`, the array starts with the tensor's values. An absent tensor gives null.
  explicit Written(const Tensor& target, bool keep = false) : target_(target) {
    if (!target) return;
    bool in_place = target.dtype == kDTypeOf<T> && target.is_contiguous();
    staged_ = keep || in_place ? dense(target, kDTypeOf<T>) : scratch(target.shape, kDTypeOf<T>);
  }
  ~Written() {
    if (staged_.base != target_.base && !std::uncaught_exceptions()) copy(target_, staged_);
  }
  Written(const Written&) = delete;

  T* data() const { return staged_ ? staged_.data<T>() : nullptr; }
  const Tensor& tensor() const { return staged_; }

 private:
  Tensor target_;
  Tensor staged_;
};

}  // namespace emu
