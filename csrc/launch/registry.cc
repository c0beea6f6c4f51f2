#include "launch/registry.h"

#include <cstdlib>
#include <unordered_map>

#include "launch/black_list.h"
#include "launch/bridge.h"
#include "launch/debugging.h"
#include "launch/dense.h"
#include "launch/kernel.h"
#include "launch/kernel_context.h"
#include "launch/thunks.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/custom_kernel.h"
#include "paddle/phi/core/kernel_context.h"
#include "runtime/capture.h"
#include "runtime/export.h"
#include "runtime/flags.h"
#include "runtime/flush.h"
#include "runtime/status.h"
#include "runtime/trace.h"

namespace npu {
namespace {

enum class Route : uint8_t { Unregistered, Native, Host, BuiltIn };

struct Entry {
  Route route = Route::Unregistered;
  const NativeKernel* native = nullptr;
  const Errand* errand = nullptr;
};

auto& native_kernels() {
  static auto& kernels = *new std::unordered_map<std::string, NativeKernel>;
  return kernels;
}

std::vector<Entry>& entries = *new std::vector<Entry>;

// PADDLE_NPU_HOLD_BACK=0 is for programs that put work on Paddle's streams through CANN directly.
const bool kHoldsBack = [] {
  const char* setting = std::getenv("PADDLE_NPU_HOLD_BACK");
  return !setting || std::string(setting) != "0";
}();

const phi::Kernel* find(const phi::KernelKeyMap& kernels, phi::Backend backend, phi::DataType dtype,
                        phi::DataLayout layout = phi::DataLayout::ALL_LAYOUT) {
  auto found = kernels.find({backend, layout, dtype});
  return found == kernels.end() ? nullptr : &found->second;
}

// For a kernel that the CPU lacks. Paddle reads the number of attributes, never their types.
phi::KernelArgsDef plain_definition(const Pair& pair) {
  phi::KernelArgsDef def;
  for (const Slot* slot = pair.slots; *slot != Slot::End; ++slot) {
    auto layout = phi::DataLayout::ALL_LAYOUT;
    if (is_input(*slot)) {
      def.AppendInput(phi::Backend::CPU, layout, pair.dtype, typeid(const phi::DenseTensor&));
    } else if (is_output(*slot)) {
      def.AppendOutput(phi::Backend::CPU, layout, pair.dtype, typeid(phi::DenseTensor*));
    } else {
      def.AppendAttribute(phi::AttributeType::UNDEFINED);
    }
  }
  return def;
}

// The CPU kernel's. Where it lacks the dtype, float32's with that dtype in place, except for
// arguments that are float32 in the float64 kernel too.
phi::KernelArgsDef cpu_definition(const Pair& pair, const phi::KernelKeyMap& kernels) {
  if (auto* same = find(kernels, phi::Backend::CPU, pair.dtype)) return same->args_def();
  auto* single = find(kernels, phi::Backend::CPU, phi::DataType::FLOAT32);
  if (!single) return plain_definition(pair);
  auto* wide = find(kernels, phi::Backend::CPU, phi::DataType::FLOAT64);
  phi::KernelArgsDef def = single->args_def();
  auto retype = [&](auto& arguments, const auto* fixed) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      bool follows_kernel = !fixed || (*fixed)[i].dtype != phi::DataType::FLOAT32;
      if (arguments[i].dtype == phi::DataType::FLOAT32 && follows_kernel) {
        arguments[i].dtype = pair.dtype;
      }
    }
  };
  retype(def.input_defs(), wide ? &wide->args_def().input_defs() : nullptr);
  retype(def.output_defs(), wide ? &wide->args_def().output_defs() : nullptr);
  return def;
}

// Paddle would make a real operand of these complex, and could not make its gradient real again on
// a custom device. So they get their two operands as they are.
bool has_mixed_operands(const Pair& pair) {
  std::string_view name = pair.kernel;
  return is_complex(from_paddle(pair.dtype)) && (name == "kron_grad" || name == "matmul_grad");
}

phi::Kernel make_kernel(int index, const phi::KernelKeyMap& kernels, phi::Backend npu,
                        const NativeKernel* native) {
  phi::Kernel kernel([index](phi::KernelContext* context) { dispatch(index, *context); },
                     kPairs[index].thunk);
  phi::KernelArgsDef& def = *kernel.mutable_args_def() = cpu_definition(kPairs[index], kernels);
  for (phi::TensorArgDef& input : def.input_defs()) {
    if (input.backend == phi::Backend::CPU) input.backend = npu;
  }
  const Errand* errand = entries[index].errand;
  bool results_on_host = errand && errand->results_on_host;
  for (phi::TensorArgDef& output : def.output_defs()) {
    if (output.backend == phi::Backend::CPU && !results_on_host) output.backend = npu;
  }
  for (phi::TensorArgDef& input : def.input_defs()) {
    if (errand && errand->mirrors_inputs) input.backend = phi::Backend::ALL_BACKEND;
  }
  if (has_mixed_operands(kPairs[index]) && entries[index].native) {
    kernel.InputAt(0).dtype = kernel.InputAt(1).dtype = phi::DataType::UNDEFINED;
  }
  if (native) {
    for (int64_t i : native->inputs_anywhere) kernel.InputAt(i).backend = phi::Backend::ALL_BACKEND;
    if (is_half(from_paddle(kPairs[index].dtype))) {
      for (int64_t i : native->inputs_in_float32) kernel.InputAt(i).dtype = phi::DataType::FLOAT32;
    }
    for (int64_t i : native->outputs_on_host) kernel.OutputAt(i).backend = phi::Backend::UNDEFINED;
  }
  return kernel;
}

// The static executor uploads on a stream of its own, and a loop does not wait for that stream
// before it reads the condition that its body yields.
phi::Kernel finishing_on_side_streams(const phi::Kernel& upload) {
  auto run = [upload](phi::KernelContext* context) {
    upload(context);
    const auto& device = context->GetDeviceContext<phi::DeviceContext>();
    if (&device != phi::DeviceContextPool::Instance().Get(device.GetPlace())) device.Wait();
  };
  phi::Kernel kernel(run, upload.GetVariadicKernelFn<void*>());
  *kernel.mutable_args_def() = upload.args_def();
  return kernel;
}

using Registered = std::vector<std::pair<phi::KernelKey, phi::Kernel>>;

void register_pair(int index, phi::Backend npu, Registered& added) {
  const Pair& pair = kPairs[index];
  const phi::KernelKeyMap& kernels = phi::KernelFactory::Instance().kernels()[pair.kernel];
  auto found = native_kernels().find(pair.kernel);
  const NativeKernel* native =
      !pair.fits_native || found == native_kernels().end() ? nullptr : &found->second;
  Entry& entry = entries[index];
  DType dtype = from_paddle(pair.dtype);
  bool has_host = has_host_kernel(pair.kernel, pair.dtype);
  if (native && has_host && is_black_listed(pair.kernel)) {
    entry.route = Route::Host;
  } else if (native &&
             (dtype == DType::Undefined ? native->moves_bytes : native->dtypes.has(dtype))) {
    entry.route = Route::Native;
    entry.native = native;
  } else if (find(kernels, phi::Backend::CUSTOM, pair.dtype)) {
    entry.route = Route::BuiltIn;
    return;
  } else if (has_host) {
    entry.errand = find_errand(pair.kernel);
    entry.route = entry.errand ? Route::BuiltIn : Route::Host;
  } else {
    return;
  }
  phi::Kernel kernel = make_kernel(index, kernels, npu, native);
  // Under the STRIDED layout, eager mode passes views as they are rather than copying them.
  bool has_view_kernel = find(kernels, phi::Backend::CUSTOM, pair.dtype, phi::DataLayout::STRIDED);
  if (entry.native && (!has_view_kernel || native->replaces_view)) {
    added.emplace_back(phi::KernelKey(npu, phi::DataLayout::STRIDED, pair.dtype), kernel);
  }
  added.emplace_back(phi::KernelKey(npu, phi::DataLayout::ALL_LAYOUT, pair.dtype),
                     std::move(kernel));
}

// Those of one kernel. Paddle's tables hold kernels of kilobytes by value, so growing them step by
// step would be most of what the plugin adds to an import.
void register_pairs(size_t first, size_t end, phi::Backend npu) {
  const char* name = kPairs[first].kernel;
  Registered added;
  for (size_t index = first; index < end; ++index) register_pair(index, npu, added);
  if (added.empty()) return;
  phi::KernelKeyMap& ours = phi::CustomKernelMap::Instance().Kernels()[name];
  ours.reserve(added.size());
  for (auto& [key, kernel] : added) ours.emplace(key, std::move(kernel));
  phi::KernelKeyMap& all = phi::KernelFactory::Instance().kernels()[name];
  all.reserve(all.size() + added.size());
}

void run(Call& call, const NativeKernel* native) {
  if (!native)
    return run_on_host(call,
                       is_black_listed(call.kernel()) ? "CUSTOM_DEVICE_BLACK_LIST names it" : "");
  if (!native->outputs_on_host.empty()) {
    refuse_in_capture(call.device(), call.stream(), "a kernel that keeps state on the host");
  }
  try {
    call.moves_bytes = native->moves_bytes;
    native->run(call);
    if (!kHoldsBack) flush();
  } catch (const Unsupported& reason) {
    if (!call.rewind() || !has_host_kernel(call.kernel(), call.paddle_dtype())) throw;
    return run_on_host(call, reason.what());
  }
  if (trace::enabled()) {
    trace::append(trace::Event::Kernel,
                  text(call.kernel(), ":", phi::DataTypeToString(call.paddle_dtype())).c_str());
  }
}

void run_entry(const char* name, phi::DataType dtype, const phi::DeviceContext& context,
               const Slot* slots, const Raw* arguments, const NativeKernel* native,
               const Errand* errand) {
  try {
    Call call(name, dtype, context, slots, arguments);
    flags::refuse_paddle_nan_check();
    if (errand) return run_errand(call, *errand);
    run(call, native);
    if (flags::kBlockingRun || flags::kCheckNanInf) check_finished_kernel(call);
  } catch (...) {
    rethrow_for_paddle(describe({name, dtype, 0, nullptr, nullptr}));
  }
}

}  // namespace

NativeKernel& add_native_kernel(const char* name, DTypes dtypes, void (*run)(Call&)) {
  return native_kernels().emplace(name, NativeKernel{run, dtypes}).first->second;
}

void register_kernels() {
  phi::Backend npu = paddle::experimental::StringToBackend("npu");
  // The executor asks for this kernel as CUSTOM, so one for npu would not be found.
  for (auto& [key, kernel] : phi::KernelFactory::Instance().kernels()["memcpy_h2d"]) {
    if (key.backend() == phi::Backend::CUSTOM) kernel = finishing_on_side_streams(kernel);
  }
  take_over_black_list();
  entries.resize(kPairCount);
  for (size_t first = 0, end = 0; first < kPairCount; first = end) {
    std::string name = kPairs[first].kernel;
    while (end < kPairCount && name == kPairs[end].kernel) ++end;
    register_pairs(first, end, npu);
  }
}

void run_kernel(const char* name, phi::DataType dtype, const phi::DeviceContext& context,
                const Slot* slots, const Raw* arguments, const NativeKernel* native) {
  run_entry(name, dtype, context, slots, arguments, native, nullptr);
}

void dispatch(int index, const phi::DeviceContext& context, const Raw* arguments) {
  const Pair& pair = kPairs[index];
  const Entry& entry = entries[index];
  run_entry(pair.kernel, pair.dtype, context, pair.slots, arguments, entry.native, entry.errand);
}

// A line per registered pair: the kernel, the dtype, and native, host or builtin.
NPU_EXPORT const char* npu_list_kernels() {
  static const std::string listing = [] {
    const char* routes[] = {"", "native", "host", "builtin"};
    std::string lines;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].route == Route::Unregistered) continue;
      lines += text(kPairs[i].kernel, " ", phi::DataTypeToString(kPairs[i].dtype), " ",
                    routes[int(entries[i].route)], "\n");
    }
    return lines;
  }();
  return listing.c_str();
}

}  // namespace npu
