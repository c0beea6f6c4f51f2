#include "runtime/composite.h"

#include <dlfcn.h>

namespace npu {
namespace {

using Switch = bool (*)();

// The switches belong to Paddle's Python extension, which the plugin does not link.
Switch find_switch(const char* symbol) {
  void* paddle = dlopen("libpaddle.so", RTLD_LAZY | RTLD_NOLOAD);
  void* found = paddle ? dlsym(paddle, symbol) : nullptr;
  return found ? reinterpret_cast<Switch>(found) : [] { return false; };
}

}  // namespace

bool gradients_are_composite() {
  static const Switch in_graphs =
      find_switch("_ZN6paddle4prim15PrimCommonUtils16IsBwdPrimEnabledEv");
  static const Switch eagerly =
      find_switch("_ZN6paddle4prim15PrimCommonUtils18IsEagerPrimEnabledEv");
  return in_graphs() || eagerly();
}

}  // namespace npu
