// What stands behind CANN's opaque descriptor types.
#pragma once

#include <memory>

#include "emulator/opbase/tensor.h"

struct aclTensor {
  emu::Tensor value;
  const void* address;  // Of the storage, on the device.
  int64_t storage_elements;
};
struct aclScalar {
  cann::Scalar value;
  cann::DType dtype;
};
struct aclIntArray {
  cann::Ints value;
};
struct aclBoolArray {
  cann::Ints value;
};
struct aclFloatArray {
  std::vector<double> value;
};
struct aclTensorList {
  emu::Tensors value;
  std::vector<std::unique_ptr<const aclTensor>> elements;
};
struct aclScalarList {
  std::vector<cann::Scalar> value;
  std::vector<std::unique_ptr<const aclScalar>> elements;
};

namespace emu {

// An argument as an operator takes it. A null descriptor gives an absent or empty value.
template <class Descriptor>
auto value_of(const Descriptor* descriptor) -> const decltype(descriptor->value)& {
  static const decltype(descriptor->value) absent{};
  return descriptor ? descriptor->value : absent;
}
inline const char* value_of(const char* text) { return text; }
inline DType value_of(aclDataType dtype) { return DType(dtype); }
template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
Number value_of(Number number) {
  return number;
}

}  // namespace emu
