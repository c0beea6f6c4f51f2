// The plugin's entry point, which the shim calls once it has checked Paddle's build.
#include <string>
#include <vector>

#include "detours/detours.h"
#include "distributed/hooks.h"
#include "launch/registry.h"
#include "runtime/device.h"
#include "runtime/export.h"
#include "runtime/flags.h"
#include "runtime/hooks.h"

NPU_EXPORT void npu_init_plugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("npu");
  params->sub_device_type = const_cast<char*>("Ascend");
  // Of Paddle Inference's fusions, those that save launches here. It runs none unless told to.
  static std::vector<std::string> passes = {"add_shadow_output_after_dead_parameter_pass",
                                            "matmul_add_act_fuse_pass",
                                            "matmul_transpose_fuse_pass"};
  params->pir_default_passes = &passes;
  npu::install_device_hooks(*params->interface);
  npu::install_memory_hooks(*params->interface);
  npu::install_stream_hooks(*params->interface);
  npu::install_capture_hooks(*params->interface);
  npu::install_profiler_hooks(*params->interface);
  npu::install_collective_hooks(*params->interface);
  npu::flags::ignore_storage_format();
  if (npu::device_count() == 0) return;
  npu::register_kernels();
  npu::install_detours();
}
