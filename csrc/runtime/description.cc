// What paddle_npu_plugin asks about the back end.
#include <string>

#include "cann/acl_tools.h"
#include "runtime/device.h"
#include "runtime/export.h"
#include "runtime/status.h"

namespace npu {
namespace {

std::string look_up(const std::string& key) {
  if (key == "name") return cann::backend().name;
  if (key == "reason") return cann::backend().reason;
  if (key == "directory") return cann::backend().directory;
  if (key == "version") {
    aclCANNPackageVersion found{};
    CANN_CALL(aclsysGetCANNVersion, ACL_PKG_NAME_CANN, &found);
    return found.version;
  }
  if (key == "devices") {
    uint32_t count = 0;
    CANN_CALL(aclrtGetDeviceCount, &count);
    return std::to_string(count);
  }
  if (key == "chip") {
    activate(0);
    const char* name = CANN(aclrtGetSocName)();
    return name ? name : "unknown";
  }
  return cann::find_symbol(key.c_str()) ? "present" : "";
}

}  // namespace

// `key` is one of the above, or a symbol of CANN. A failure gives "!" and its message.
NPU_EXPORT const char* npu_describe(const char* key) {
  thread_local std::string answer;
  try {
    answer = look_up(key);
  } catch (const std::exception& error) {
    answer = std::string("!") + error.what();
  }
  return answer.c_str();
}

}  // namespace npu
