#include "emulator/opbase/descriptors.h"

#include <complex>
#include <cstring>
#include <numeric>

#include "emulator/opbase/element.h"
#include "emulator/runtime/failure.h"
#include "emulator/runtime/memory.h"

using namespace emu;

namespace {

// A failure gives null.
template <class Descriptor, class Fill>
Descriptor* create(const char* function, Fill fill) {
  std::unique_ptr<Descriptor> made;
  int status = guarded(function, [&] {
    made.reset(new Descriptor);
    fill(*made);
    count_live(Object::Descriptor, 1);
  });
  return status == ACL_SUCCESS ? made.release() : nullptr;
}

template <class Array, class Item>
Array* create_array(const char* function, const Item* items, uint64_t count) {
  return create<Array>(function, [&](Array& array) {
    require(items || count == 0, "the array is null");
    array.value = decltype(array.value)(items, items + count);
  });
}

template <class List, class Element>
List* create_list(const char* function, const Element* const* elements, uint64_t count) {
  return create<List>(function, [&](List& list) {
    require(elements || count == 0, "the list is null");
    for (uint64_t i = 0; i < count; ++i) {
      list.value.push_back(value_of(elements[i]));
      list.elements.emplace_back(elements[i]);
      if (elements[i]) count_live(Object::Descriptor, -1);  // It now lives as part of the list.
    }
  });
}

template <class Descriptor>
aclnnStatus destroy(const char* function, const Descriptor* descriptor) {
  return guarded(function, [&] {
    if (descriptor) count_live(Object::Descriptor, -1);
    delete descriptor;
  });
}

Scalar read_scalar(const void* bytes, DType dtype) {
  return with_element_type(dtype, [&](auto stored) {
    std::memcpy(static_cast<void*>(&stored), bytes, sizeof stored);
    if constexpr (kIsComplex<decltype(stored)>) {
      return Scalar::complex(stored.real(), stored.imag());
    } else if constexpr (std::is_arithmetic_v<decltype(stored)>) {
      return Scalar(stored);
    } else {
      return Scalar(float(stored));
    }
  });
}

}  // namespace

// As in CANN, nothing is checked until an operator uses the tensor.
aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  return create<aclTensor>(__func__, [&](aclTensor& tensor) {
    require((viewDims || !viewDimsNum) && (storageDims || !storageDimsNum), "a shape is null");
    Tensor& view = tensor.value;
    view.dtype = DType(dataType);
    for (uint64_t axis = 0; axis < viewDimsNum; ++axis) {
      view.shape.push_back(viewDims[axis]);
      if (stride) view.strides.push_back(stride[axis]);
    }
    if (!stride) view.strides = contiguous_strides(view.shape);
    view.offset = offset;
    view.format = format;
    view.base = tensorData ? host_address(tensorData) : nullptr;
    tensor.address = tensorData;
    tensor.storage_elements =
        std::accumulate(storageDims, storageDims + storageDimsNum, int64_t(1), std::multiplies());
  });
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  return create<aclScalar>(__func__, [&](aclScalar& scalar) {
    require(value, "the value is null");
    scalar = {read_scalar(value, DType(dataType)), DType(dataType)};
  });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create_array<aclIntArray>(__func__, value, size);
}
aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
  return create_array<aclFloatArray>(__func__, value, size);
}
aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
  return create_array<aclBoolArray>(__func__, value, size);
}
aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create_list<aclTensorList>(__func__, value, size);
}
aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
  return create_list<aclScalarList>(__func__, value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy(__func__, tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy(__func__, scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy(__func__, array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return destroy(__func__, array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return destroy(__func__, array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* array) { return destroy(__func__, array); }
aclnnStatus aclDestroyScalarList(const aclScalarList* array) { return destroy(__func__, array); }
