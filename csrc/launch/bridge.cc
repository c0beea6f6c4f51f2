#include "launch/bridge.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "launch/dense.h"
#include "launch/host_mirror.h"
#include "launch/kernel_context.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/kernel_context.h"
#include "paddle/phi/core/kernel_factory.h"
#include "runtime/capture.h"
#include "runtime/trace.h"

namespace npu {
namespace {

const phi::Kernel* find_cpu_kernel(const char* name, phi::DataType dtype) {
  const phi::KernelKeyMap& kernels = phi::KernelFactory::Instance().kernels()[name];
  auto found = kernels.find({phi::Backend::CPU, phi::DataLayout::ALL_LAYOUT, dtype});
  return found == kernels.end() ? nullptr : &found->second;
}

void report(const char* kernel, phi::DataType dtype, const std::string& reason) {
  const char* setting = std::getenv("PADDLE_NPU_FALLBACK");
  std::string policy = setting && *setting ? setting : "warn";
  std::string because = reason.empty() ? "" : ": " + reason;
  require<Unsupported>(policy != "error", "PADDLE_NPU_FALLBACK=error forbids running it on the CPU",
                       because);
  require(policy == "warn" || policy == "allow",
          "PADDLE_NPU_FALLBACK must be warn, error or allow, not '", policy, "'");
  trace::record(trace::Event::Fallback, kernel);
  if (policy == "allow") return;

  static std::mutex mutex;
  static auto& warned = *new std::set<std::pair<std::string, phi::DataType>>;
  std::lock_guard lock(mutex);
  if (warned.emplace(kernel, dtype).second) {
    std::fprintf(stderr, "paddle-npu-plugin: warning: %s (%s) falls back to the CPU%s\n", kernel,
                 phi::DataTypeToString(dtype).c_str(), because.c_str());
  }
}

// An absent list still takes one place in a KernelContext.
template <class Pointer, class Mirror>
paddle::small_vector<Pointer> mirror_each(Slot slot, const Raw& raw, Mirror mirror) {
  if (!is_list(slot)) return {mirror(static_cast<Pointer>(const_cast<void*>(raw.data)))};
  paddle::small_vector<Pointer> mirrored;
  for (size_t i = 0; i < raw.count; ++i) {
    mirrored.push_back(mirror(static_cast<const Pointer*>(raw.data)[i]));
  }
  if (mirrored.empty() && slot == Slot::OptionalTensors) mirrored.push_back(nullptr);
  return mirrored;
}

void run_cpu_kernel(Call& call, bool mirrors_inputs, bool mirrors_outputs, bool may_widen) {
  phi::DataType dtype = call.paddle_dtype();
  call.moves_bytes = true;
  const phi::Kernel* kernel = find_cpu_kernel(call.kernel(), dtype);
  bool widen = !kernel && may_widen;
  if (!kernel) kernel = find_cpu_kernel(call.kernel(), phi::DataType::FLOAT32);

  phi::DeviceContext* cpu = phi::DeviceContextPool::Instance().Get(phi::CPUPlace());
  phi::KernelContext context(cpu);
  HostMirror mirror(*cpu, widen);
  for (int i = 0; call.slots()[i] != Slot::End; ++i) {
    Slot slot = call.slots()[i];
    const Raw& raw = call.raw(i);
    if (is_input(slot)) {
      context.EmplaceBackInputs(
          mirror_each<const phi::TensorBase*>(slot, raw, [&](const phi::TensorBase* tensor) {
            return mirrors_inputs ? mirror.input(tensor) : tensor;
          }));
    } else if (is_output(slot)) {
      context.EmplaceBackOutputs(
          mirror_each<phi::TensorBase*>(slot, raw, [&](phi::TensorBase* tensor) {
            return mirrors_outputs ? mirror.output(tensor) : tensor;
          }));
    } else if (slot == Slot::DataType) {
      context.EmplaceBackAttr(mirror.host_type(*static_cast<const phi::DataType*>(raw.data)));
    } else {
      append_attribute(context, slot, raw);
    }
  }
  (*kernel)(&context);
  mirror.write_back();
}

}  // namespace

bool has_host_kernel(const char* kernel, phi::DataType dtype) {
  return find_cpu_kernel(kernel, dtype) ||
         (is_half(from_paddle(dtype)) && find_cpu_kernel(kernel, phi::DataType::FLOAT32));
}

void run_on_host(Call& call, const std::string& reason) {
  refuse_in_capture(call.device(), call.stream(), "a kernel that runs on the CPU");
  report(call.kernel(), call.paddle_dtype(), reason);
  run_cpu_kernel(call, true, true, true);
}

const Errand* find_errand(const std::string& kernel) {
  static constexpr Errand kPasses = {false, false, false}, kDescribes = {false, false, true};
  static constexpr Errand kReads = {true, false, true}, kLoads = {false, true, false};
  static const std::map<std::string, const Errand*> errands = {
      {"array_length", &kDescribes},
      {"array_pop", &kPasses},
      {"assert", &kReads},
      {"create_array", &kPasses},
      {"data", &kPasses},
      {"depend", &kPasses},
      {"fetch", &kReads},
      {"fetch_array", &kReads},
      {"load", &kLoads},
      {"load_combine", &kLoads},
      {"load_sr", &kLoads},
      {"nop", &kPasses},
      {"save", &kReads},
      {"save_sr", &kReads},
      {"seed", &kDescribes},
      {"set", &kPasses},
      {"shadow_output", &kPasses},
      {"shape_broadcast", &kReads},
      {"share_data", &kPasses},
      {"share_data_sr", &kPasses},
  };
  auto found = errands.find(kernel);
  return found == errands.end() ? nullptr : found->second;
}

void run_errand(Call& call, const Errand& errand) {
  if (errand.mirrors_inputs || errand.mirrors_outputs) {
    refuse_in_capture(call.device(), call.stream(), "a kernel that works on the host");
  }
  run_cpu_kernel(call, errand.mirrors_inputs, errand.mirrors_outputs, false);
}

}  // namespace npu
