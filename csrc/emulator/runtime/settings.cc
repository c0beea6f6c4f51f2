#include "emulator/runtime/settings.h"

#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "emulator/runtime/failure.h"

namespace emu {
namespace {

int64_t number(const char* name, int64_t fallback, int64_t largest) {
  const char* setting = std::getenv(name);
  std::string_view digits = setting ? setting : "";
  if (digits.empty()) return fallback;
  int64_t value = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), value).ptr;
  expect(end == digits.end() && value >= 1 && value <= largest, ACL_ERROR_INVALID_PARAM, name,
         " must be a whole number from 1 to ", largest, ", not '", setting, "'");
  return value;
}

Mode mode() {
  const char* setting = std::getenv("PADDLE_NPU_EMULATOR_MODE");
  std::string_view name = setting && *setting ? setting : "fast";
  expect(name == "fast" || name == "strict" || name == "dry", ACL_ERROR_INVALID_PARAM,
         "PADDLE_NPU_EMULATOR_MODE must be fast, strict or dry, not '", name.data(), "'");
  return name == "fast" ? Mode::Fast : name == "strict" ? Mode::Strict : Mode::Dry;
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int64_t host_megabytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20; }

}  // namespace

const Settings& settings() {
  static const Settings read = {
      mode(),
      int(number("PADDLE_NPU_EMULATOR_THREADS", available_cores(), 1024)),
      int(number("PADDLE_NPU_EMULATOR_DEVICES", 1, 16)),
      size_t(number("PADDLE_NPU_EMULATOR_MEMORY_MB", host_megabytes(), 1 << 20)) << 20,
  };
  return read;
}

}  // namespace emu
