#include "cann/loader.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include "cann/types/error.h"

namespace cann {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRuntime = "libascendcl.so";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A library that is found but lacks a dependency is a broken CANN, not a missing one.
bool on_loader_path() {
  if (dlopen(kRuntime, RTLD_LAZY)) return true;
  return std::string(dlerror()).rfind(text(kRuntime, ": cannot open"), 0) != 0;
}

std::optional<Backend> find_cann() {
  if (std::string home = variable("ASCEND_HOME_PATH"); !home.empty()) {
    return Backend{"cann", "ASCEND_HOME_PATH is set", home + "/lib64"};
  }
  if (on_loader_path()) return Backend{"cann", text(kRuntime, " is on the loader path"), ""};
  for (std::string root : {std::string("/usr/local/Ascend"), variable("HOME") + "/Ascend"}) {
    for (const char* home : {"/cann", "/ascend-toolkit/latest"}) {
      if (present(root + home)) {
        return Backend{"cann", text("CANN is installed in ", root, home), root + home + "/lib64"};
      }
    }
  }
  for (const char* driver : {"/dev/davinci_manager", "/usr/local/Ascend/driver"}) {
    if (present(driver)) return Backend{"cann", text("an Ascend driver is at ", driver), ""};
  }
  return std::nullopt;
}

Backend emulator(const char* reason) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&find_symbol), &self);
  fs::path package = fs::weakly_canonical(self.dli_fname).parent_path().parent_path();
  return {"emulator", reason, package / "emulator/lib64"};
}

Backend choose() {
  std::string wanted = variable("PADDLE_NPU_BACKEND");
  if (wanted == "emulator") return emulator("PADDLE_NPU_BACKEND=emulator");
  require<Unavailable>(wanted.empty() || wanted == "auto" || wanted == "cann",
                       "PADDLE_NPU_BACKEND must be auto, cann or emulator, not '", wanted, "'");
  if (std::optional<Backend> found = find_cann()) return *found;
  if (wanted == "cann") return {"cann", "PADDLE_NPU_BACKEND=cann", ""};
  std::fputs("paddle-npu-plugin: no CANN or Ascend driver found; npu runs on the CPU emulator\n",
             stderr);
  return emulator("no CANN installation or Ascend driver was found");
}

void* try_open(const std::string& library) {
  return dlopen((fs::path(backend().directory) / library).c_str(), RTLD_LAZY | RTLD_LOCAL);
}

void* open(const char* library) {
  void* handle = try_open(library);
  if (!handle) fail<Unavailable>("cannot load ", library, ": ", dlerror());
  return handle;
}

// From CANN 8.5 the operators are split over four libraries, not to be mixed with libopapi.so.
std::vector<void*> open_operators() {
  std::vector<void*> handles;
  for (const char* part : {"math", "nn", "cv", "transformer"}) {
    if (void* handle = try_open(text("libopapi_", part, ".so"))) handles.push_back(handle);
  }
  if (handles.empty()) handles.push_back(open("libopapi.so"));
  return handles;
}

}  // namespace

const Backend& backend() {
  static const Backend& chosen = *new Backend(choose());
  return chosen;
}

// Each library opens when a symbol first needs it: the operators' take seconds to load.
void* find_symbol(const char* name) {
  static void* runtime = open(kRuntime);
  if (void* address = dlsym(runtime, name)) return address;
  if (std::string_view(name).substr(0, 4) == "Hccl") {
    static void* collectives = open("libhccl.so");
    return dlsym(collectives, name);
  }
  if (std::string_view(name).substr(0, 7) == "aclprof") {
    static void* profiler = open("libmsprofiler.so");
    return dlsym(profiler, name);
  }
  static void* descriptors = open("libnnopbase.so");
  if (void* address = dlsym(descriptors, name)) return address;
  static const auto& operators = *new std::vector(open_operators());
  for (void* handle : operators) {
    if (void* address = dlsym(handle, name)) return address;
  }
  return nullptr;
}

void* Symbol::resolve() {
  void* address = find_symbol(name_);
  require<Unavailable>(address, "this CANN installation has no ", name_);
  address_.store(address, std::memory_order_relaxed);
  return address;
}

}  // namespace cann
