#include "emulator/runtime/settings.h"

#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <numeric>
#include <sstream>
#include <string_view>

#include "emulator/runtime/failure.h"

namespace emu {
namespace {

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

// As in CANN, the list ends before its first entry that is not a device or not ascending.
std::vector<int> visible_devices(int count) {
  const char* listed = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  std::vector<int> ids(listed ? 0 : count);
  std::iota(ids.begin(), ids.end(), 0);
  std::istringstream entries(listed ? listed : "");
  for (int id;
       entries >> std::noskipws >> id && id < count && id > (ids.empty() ? -1 : ids.back());) {
    ids.push_back(id);
    if (entries.get() != ',') break;
  }
  return ids;
}

Settings read_settings() {
  std::vector<int> visible = visible_devices(whole_number("PADDLE_NPU_EMULATOR_DEVICES", 1, 16));
  return {mode(), int(whole_number("PADDLE_NPU_EMULATOR_THREADS", available_cores(), 1024)),
          int(visible.size()),
          size_t(whole_number("PADDLE_NPU_EMULATOR_MEMORY_MB", host_megabytes(), 1 << 20)) << 20,
          visible};
}

}  // namespace

int64_t whole_number(const char* name, int64_t fallback, int64_t largest) {
  const char* setting = std::getenv(name);
  std::string_view digits = setting ? setting : "";
  if (digits.empty()) return fallback;
  int64_t value = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), value).ptr;
  expect(end == digits.end() && value >= 1 && value <= largest, ACL_ERROR_INVALID_PARAM, name,
         " must be a whole number from 1 to ", largest, ", not '", setting, "'");
  return value;
}

const Settings& settings() {
  static const Settings& read = *new Settings(read_settings());
  return read;
}

}  // namespace emu
