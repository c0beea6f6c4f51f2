// What a file of kernels includes: tensors, the aclnn wrappers, and NPU_KERNEL.
#pragma once

#include <utility>

#include "generated/aclnn.h"
#include "generated/signatures.h"
#include "launch/call.h"

namespace npu {

struct NativeKernel {
  // Inputs, counted from 0, that Paddle leaves wherever they are, which may be the host.
  NativeKernel& host_inputs(const Ints& indices) { return inputs_anywhere = indices, *this; }
  // Outputs that the kernel makes with Output::alloc_on_host, or leaves where an input is.
  NativeKernel& host_outputs(const Ints& indices) { return outputs_on_host = indices, *this; }
  // Inputs that Paddle would otherwise round to the kernel's half type.
  NativeKernel& float32_inputs(const Ints& indices) { return inputs_in_float32 = indices, *this; }
  // The kernel does no arithmetic, so it serves the float8 types too, which it sees as uint8.
  NativeKernel& only_moves_bytes() { return moves_bytes = true, *this; }
  // Takes the place of the view kernel of this name that Paddle has for custom devices.
  NativeKernel& replaces_view_kernel() { return replaces_view = true, *this; }

  void (*run)(Call&);
  DTypes dtypes;
  Ints inputs_anywhere = {};
  Ints outputs_on_host = {};
  Ints inputs_in_float32 = {};
  bool moves_bytes = false;
  bool replaces_view = false;
};

NativeKernel& add_native_kernel(const char* name, DTypes dtypes, void (*run)(Call&));

namespace detail {

template <class Parameter>
decltype(auto) argument(Call& call, int index) {
  if constexpr (std::is_same_v<Parameter, const phi::TensorBase&>) {
    return *call.get<const phi::TensorBase*>(index);
  } else {
    return call.get<std::decay_t<Parameter>>(index);
  }
}

template <class... Parameters, size_t... Indices>
void invoke(void (*kernel)(Parameters...), Call& call, std::index_sequence<Indices...>) {
  kernel(argument<Parameters>(call, Indices)...);
}

template <class... Parameters>
void invoke(void (*kernel)(Parameters...), Call& call) {
  invoke(kernel, call, std::index_sequence_for<Parameters...>());
}

// Fails to compile unless the function has the signature that Paddle's kernel has.
template <class Signature, Signature* kernel>
void run_kernel(Call& call) {
  invoke(kernel, call);
}

}  // namespace detail
}  // namespace npu

// Makes `function` the phi kernel `name` for those of `dtypes` that the signature table lists.
// Paddle's other dtypes of that kernel go to the host bridge. Registering a name twice fails to
// link.
// tools/kernel_apis.py finds the kernel's aclnn calls by the name of its entry function.
#define NPU_KERNEL(name, function, dtypes)                                 \
  void kernel_entry_##name(::npu::Call& call) {                            \
    ::npu::detail::run_kernel<::npu::signatures::name##_, function>(call); \
  }                                                                        \
  ::npu::NativeKernel& registered_##name =                                 \
      ::npu::add_native_kernel(#name, dtypes, kernel_entry_##name)
