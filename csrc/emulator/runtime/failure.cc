#include "emulator/runtime/failure.h"

#include <utility>

namespace emu {
namespace {

thread_local std::string recent;

}  // namespace

int report_current_exception(const char* function) {
  auto report = [&](int status, const std::exception& error) {
    recent = text(function, ": ", error.what());
    return status;
  };
  try {
    throw;
  } catch (const Failure& error) {
    return report(error.status, error);
  } catch (const InvalidArgument& error) {
    return report(ACLNN_ERR_PARAM_INVALID, error);
  } catch (const std::exception& error) {
    return report(ACLNN_ERR_INNER, error);
  }
}

}  // namespace emu

// Reading the message clears it.
const char* aclGetRecentErrMsg() {
  thread_local std::string returned;
  returned = std::exchange(emu::recent, {});
  return returned.empty() ? nullptr : returned.c_str();
}
