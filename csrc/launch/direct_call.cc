// Runs a registered kernel by name, so that tests reach kernels that no Paddle API does.
#include <cstring>
#include <deque>

#include "launch/dense.h"
#include "launch/kernel_context.h"
#include "launch/thunks.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/kernel_context.h"
#include "paddle/phi/core/kernel_factory.h"
#include "runtime/export.h"

namespace npu {
namespace {

// A contiguous tensor of the kernel's dtype, whose `numbers` are its shape, or an attribute.
// Mirrored in paddle_npu_plugin/testing/registry.py.
struct DirectArgument {
  void* memory;  // Null for an absent tensor.
  const double* numbers;
  int64_t count;
};

const Pair& find_pair(const std::string& kernel, const std::string& dtype) {
  const Pair* found = std::find_if(kPairs, kPairs + kPairCount, [&](const Pair& pair) {
    return pair.kernel == kernel && phi::DataTypeToString(pair.dtype) == dtype;
  });
  require(found != kPairs + kPairCount, "there is no kernel ", kernel, " for ", dtype);
  return *found;
}

phi::Attribute attribute(Slot slot, const DirectArgument& argument) {
  const double *first = argument.numbers, *last = first + argument.count;
  if (slot == Slot::Ints) return std::vector<int>(first, last);
  require(argument.count == 1, "an attribute must be one number");
  switch (slot) {
    case Slot::Bool: return *first != 0;
    case Slot::Int: return int(*first);
    case Slot::Long: return int64_t(*first);
    case Slot::Float: return float(*first);
    case Slot::Double: return *first;
    case Slot::Scalar: return phi::Scalar(*first);
    default: fail("only numbers and lists of int can be attributes");
  }
}

phi::DenseTensor borrow(const DirectArgument& argument, phi::DataType dtype, phi::Place place) {
  Ints shape(argument.numbers, argument.numbers + argument.count);
  size_t bytes = shape.product() * phi::SizeOf(dtype);
  return {std::make_shared<phi::Allocation>(argument.memory, bytes, place),
          phi::DenseTensorMeta(dtype, to_paddle(shape))};
}

void call_directly(const Pair& pair, phi::Place place, const DirectArgument* arguments, int count) {
  bool on_host = place == phi::CPUPlace();
  phi::Backend backend = paddle::experimental::StringToBackend(on_host ? "CPU" : "npu");
  const phi::Kernel& kernel = phi::KernelFactory::Instance().SelectKernel(
      pair.kernel, {backend, phi::DataLayout::ALL_LAYOUT, pair.dtype});
  require(kernel.IsValid(), pair.kernel, " is not registered for this device and dtype");
  int expected = 0;
  while (pair.slots[expected] != Slot::End) ++expected;
  require(count == expected, pair.kernel, " takes ", expected, " arguments, not ", count);

  phi::KernelContext context(phi::DeviceContextPool::Instance().Get(place));
  std::deque<phi::DenseTensor> tensors;
  // A second reference tells our kernels that an output must stay in its memory.
  std::vector<std::pair<phi::DenseTensor*, phi::DenseTensor>> outputs;
  for (int i = 0; i < count; ++i) {
    Slot slot = pair.slots[i];
    if (!is_input(slot) && !is_output(slot)) {
      context.EmplaceBackAttr(attribute(slot, arguments[i]));
      continue;
    }
    bool present = arguments[i].memory;
    require(
        slot == Slot::OptionalTensor || (present && (slot == Slot::Tensor || slot == Slot::Output)),
        "argument ", i, " must be one dense tensor");
    auto* tensor =
        present ? &tensors.emplace_back(borrow(arguments[i], pair.dtype, place)) : nullptr;
    if (is_input(slot)) {
      context.EmplaceBackInput(tensor);
    } else {
      context.EmplaceBackOutput(tensor);
      outputs.emplace_back(tensor, *tensor);
    }
  }
  kernel(&context);
  // A CPU kernel may give an output new memory.
  for (auto& [result, given] : outputs) {
    if (on_host) std::memmove(given.data(), result->data(), given.capacity());
  }
}

}  // namespace

// Runs on the CPU if `device` is negative. Returns an error message, or null.
NPU_EXPORT const char* npu_call_kernel(const char* kernel, const char* dtype, int device,
                                       const void* arguments, int count) {
  thread_local std::string message;
  try {
    call_directly(find_pair(kernel, dtype),
                  device < 0 ? phi::Place(phi::CPUPlace()) : phi::CustomPlace("npu", device),
                  static_cast<const DirectArgument*>(arguments), count);
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}

}  // namespace npu
