#include "distributed/environment.h"

#include <dlfcn.h>

#include <cstdlib>

#include "runtime/device.h"

namespace npu {
namespace {

#ifdef NPU_PADDLE_NEEDS_XCCL_BACKEND
template <class Function>
Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// Paddle 3.2's launcher and ranks learn the device's type only from os.environ, which Python filled
// at start-up and setenv does not reach. A program without Python has no use for the variable.
void name_the_backend() {
  auto* is_running = python_function<int()>("Py_IsInitialized");
  auto* lock = python_function<int()>("PyGILState_Ensure");
  auto* unlock = python_function<void(int)>("PyGILState_Release");
  auto* run = python_function<int(const char*)>("PyRun_SimpleString");
  if (!is_running || !lock || !unlock || !run || !is_running()) return;
  int state = lock();
  run("__import__('os').environ.setdefault('PADDLE_XCCL_BACKEND', 'npu')");
  unlock(state);
}
#else
void name_the_backend() {}
#endif

}  // namespace

void set_distributed_defaults() {
  // paddle.distributed.spawn leaves this unset for its children, which would then wait for Gloo.
  if (device_count() > 1) setenv("PADDLE_DISTRI_BACKEND", "xccl", /*overwrite=*/0);
  if (device_count() > 0) name_the_backend();
}

}  // namespace npu
