// The one place that launches an aclnn operator. Kernels reach it through the typed wrappers in
// generated/aclnn.h.
#pragma once

#include "cann/api.h"
#include "cann/loader.h"
#include "launch/output.h"

namespace npu {

// One argument of the C call: a descriptor, a string or a number.
union Value {
  template <class T>
  T as() const {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(const_cast<void*>(pointer));
    } else if constexpr (std::is_floating_point_v<T>) {
      return T(real);
    } else {
      return T(integer);
    }
  }
  const void* pointer;
  int64_t integer;
  double real;
};

// One argument of a wrapper; the API's row says which type `value.pointer` points to.
struct Argument {
  template <class T>
  Argument(const T& object) {
    value.pointer = &object;
  }
  Argument(const char* text) { value.pointer = text; }
  Argument(int64_t number) { value.integer = number; }
  Argument(bool flag) { value.integer = flag; }
  Argument(DType dtype) { value.integer = int64_t(dtype); }
  Argument(double number) { value.real = number; }

  template <class T>
  const T& object() const {
    return *static_cast<const T*>(value.pointer);
  }
  Value value;
};

struct Operator {
  const Api& api;
  Symbol phase_one;
  Symbol phase_two;
  aclnnStatus (*plan)(Symbol& phase_one, const Value* values, uint64_t* size, aclOpExecutor**);
};

// Fits the tensors to what the API takes (see operands.h), runs both phases on the kernel's
// stream, and returns the first result. Nothing is launched if every result is empty.
Tensor launch(Operator& op, const Argument* arguments);

}  // namespace npu
