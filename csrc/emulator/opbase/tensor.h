// The tensor that emulated operators work with.
#pragma once

#include <functional>
#include <vector>

#include "cann/types/layout.h"
#include "cann/types/scalar.h"

namespace emu {

using namespace cann;

// What an operator's first phase returns: the computation, to be run later on a stream. It must
// hold its arguments by value, since the descriptors are gone by then.
using Work = std::function<void()>;

// A default-constructed Tensor stands for a null descriptor.
struct Tensor : Viewable<Tensor> {
  using Viewable::Viewable;

  explicit operator bool() const { return dtype != DType::Undefined; }
  // The first element, in host memory. Only Work may dereference it.
  template <class T = char>
  T* data() const {
    return reinterpret_cast<T*>(base + offset * size_of(dtype));
  }

  char* base = nullptr;
  aclFormat format = ACL_FORMAT_ND;
};

using Tensors = std::vector<Tensor>;

}  // namespace emu
