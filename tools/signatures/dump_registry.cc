// Prints Paddle's kernel registry: one line per (kernel, key) with its C++ symbol.
#include <cxxabi.h>
#include <dlfcn.h>

#include <fstream>

#include "paddle/phi/core/kernel_factory.h"

extern "C" void dump_registry(const char* path) {
  std::ofstream file(path);
  for (const auto& [name, kernels] : phi::KernelFactory::Instance().kernels()) {
    for (const auto& [key, kernel] : kernels) {
      Dl_info info{};
      dladdr(kernel.GetVariadicKernelFn<void*>(), &info);
      char* symbol =
          info.dli_sname ? abi::__cxa_demangle(info.dli_sname, nullptr, nullptr, nullptr) : nullptr;
      file << name << '\t' << key.backend() << '\t' << key.layout() << '\t' << key.dtype() << '\t'
           << (symbol ? symbol : "") << '\n';
      std::free(symbol);
    }
  }
}
