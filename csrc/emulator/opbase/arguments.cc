#include "emulator/opbase/arguments.h"

#include "emulator/opbase/descriptors.h"
#include "emulator/runtime/failure.h"

namespace emu {
namespace {

constexpr uintptr_t kBaseAlignment = 32;
constexpr uint64_t kWorkspaceUnit = 512;

bool any_negative(const Ints& values) {
  return std::any_of(values.begin(), values.end(), [](int64_t value) { return value < 0; });
}

void check_memory(const Param& param, const aclTensor& tensor, const Heap& heap) {
  const Tensor& x = tensor.value;
  require(reinterpret_cast<uintptr_t>(tensor.address) % kBaseAlignment == 0, "the storage of ",
          param.name, " is not 32-byte aligned");
  require(x.offset + x.span() <= tensor.storage_elements, "the view of ", param.name,
          " reaches outside its storage");
  require(heap.holds(tensor.address, tensor.storage_elements * size_of(x.dtype)), param.name,
          " does not lie within one allocation of the current device");
}

uint64_t check_tensor(const Param& param, const aclTensor* tensor, const Heap& heap) {
  expect(tensor, ACLNN_ERR_PARAM_NULLPTR, "an element of ", param.name, " is null");
  const Tensor& x = tensor->value;
  require(param.dtypes.has(x.dtype), param.name, " does not take dtype ", x.dtype);
  require(x.rank() >= param.min_rank && x.rank() <= param.max_rank, param.name,
          " does not take rank ", x.rank());
  require(param.takes(x.format), param.name, " does not take format ", int(x.format));
  require(x.offset >= 0 && !any_negative(x.shape) && !any_negative(x.strides), param.name,
          " has a negative extent, stride or offset");
  if (x.numel() == 0) return 0;
  check_memory(param, *tensor, heap);
  if (x.is_contiguous()) return 0;
  require(param.strided, param.name, " must be contiguous");
  require(param.io == Io::In || !x.is_expanded(), "the result ", param.name, " overlaps itself");
  return (x.bytes() + kWorkspaceUnit - 1) / kWorkspaceUnit * kWorkspaceUnit;
}

void check_scalar(const Param& param, const aclScalar* scalar) {
  expect(scalar, ACLNN_ERR_PARAM_NULLPTR, "an element of ", param.name, " is null");
  require(param.dtypes.has(scalar->dtype), param.name, " does not take dtype ", scalar->dtype);
}

}  // namespace

uint64_t check_arguments(const Api& api, const void* const* descriptors, const Heap& heap) {
  uint64_t workspace = 0;
  for (int i = 0; i < api.count; ++i) {
    const Param& param = api.params[i];
    const void* descriptor = descriptors[i];
    if (param.type == ParamType::Value || (!descriptor && param.optional)) continue;
    expect(descriptor, ACLNN_ERR_PARAM_NULLPTR, param.name, " is null");
    if (param.type == ParamType::Tensor) {
      workspace += check_tensor(param, static_cast<const aclTensor*>(descriptor), heap);
    } else if (param.type == ParamType::TensorList) {
      for (const auto& element : static_cast<const aclTensorList*>(descriptor)->elements) {
        workspace += check_tensor(param, element.get(), heap);
      }
    } else if (param.type == ParamType::Scalar) {
      check_scalar(param, static_cast<const aclScalar*>(descriptor));
    } else if (param.type == ParamType::ScalarList) {
      for (const auto& element : static_cast<const aclScalarList*>(descriptor)->elements) {
        check_scalar(param, element.get());
      }
    }
  }
  return workspace;
}

}  // namespace emu
