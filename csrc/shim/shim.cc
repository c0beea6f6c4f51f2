// The library that Paddle finds in paddle_custom_device/. It uses no symbol of Paddle's, so it
// loads beside any build, and opens the real plugin only for the build that it was compiled for.
#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

// The value of a `name = 'value'` line in paddle/version/__init__.py.
std::string version_field(const fs::path& paddle, const std::string& name) {
  std::ifstream file(paddle / "version/__init__.py");
  for (std::string line; std::getline(file, line);) {
    size_t open = line.find('\''), close = line.rfind('\'');
    if (line.rfind(name + " ", 0) == 0 && open < close)
      return line.substr(open + 1, close - open - 1);
  }
  return "unknown";
}

// The package that holds the libpaddle.so of this process.
fs::path running_paddle() {
  fs::path package;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        fs::path path = library->dlpi_name;
        if (path.filename() != "libpaddle.so") return 0;
        *static_cast<fs::path*>(found) = path.parent_path().parent_path();
        return 1;
      },
      &package);
  return package;
}

std::string running_build() {
  fs::path paddle = running_paddle();
  std::string cuda = version_field(paddle, "cuda_version");
  return version_field(paddle, "full_version") + " (" + version_field(paddle, "commit") +
         (cuda == "False" ? "" : ", CUDA " + cuda) + ")";
}

void* plugin = nullptr;

}  // namespace

// Paddle skips a plugin that leaves the parameters untouched.
extern "C" __attribute__((visibility("default"))) void InitPlugin(void* parameters) {
  if (std::string running = running_build(); running != NPU_PADDLE_BUILD) {
    std::fprintf(
        stderr,
        "paddle-npu-plugin: npu is disabled. The plugin was built for paddlepaddle %s, but "
        "this is %s. Install that Paddle, or rebuild the plugin against this one.\n",
        NPU_PADDLE_BUILD, running.c_str());
    return;
  }
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&running_paddle), &self);
  fs::path root = fs::weakly_canonical(self.dli_fname).parent_path().parent_path();
  plugin = dlopen((root / "paddle_npu_plugin/lib/libpaddle_npu_core.so").c_str(), RTLD_NOW);
  void* init = plugin ? dlsym(plugin, "npu_init_plugin") : nullptr;
  if (!init) {
    std::fprintf(stderr, "paddle-npu-plugin: npu is disabled: %s\n", dlerror());
    return;
  }
  reinterpret_cast<void (*)(void*)>(init)(parameters);
}

// Paddle's load_op_meta_info_and_register_op asks a library for the process's table of custom ops.
// Ours are added only now, or every extension that a user builds would seem to contain them.
extern "C" __attribute__((visibility("default"))) void* PD_GetOpMetaInfoMap() {
  if (plugin) reinterpret_cast<void (*)()>(dlsym(plugin, "npu_register_custom_ops"))();
  void* paddle = dlopen((running_paddle() / "base/libpaddle.so").c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<void* (*)()>(dlsym(paddle, "PD_GetOpMetaInfoMap"))();
}
