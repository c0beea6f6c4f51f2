#include "launch/black_list.h"

#include <cstdlib>
#include <set>
#include <sstream>

#include "paddle/phi/backends/custom/custom_device_op_list.h"
#include "paddle/phi/core/compat/convert_utils.h"

namespace npu {
namespace {

constexpr const char* kVariable = "CUSTOM_DEVICE_BLACK_LIST";

auto& names = *new std::set<std::string>;

}  // namespace

void take_over_black_list() {
  const char* setting = std::getenv(kVariable);
  const std::string list = setting ? setting : "";
  // Paddle reads the variable once, at its first question. Child processes still need it.
  unsetenv(kVariable);
  phi::backends::custom_device::is_in_custom_black_list("");
  if (setting) setenv(kVariable, list.c_str(), 1);

  std::istringstream items(list);
  for (std::string name; std::getline(items >> std::ws, name, ',');) {
    names.insert(name.substr(0, name.find(' ')));
  }
}

bool is_black_listed(const char* kernel) {
  return !names.empty() && (names.count(kernel) || names.count(phi::TransToFluidOpName(kernel)));
}

}  // namespace npu
