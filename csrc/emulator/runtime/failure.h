// Failures inside the emulator, and their way out through the C interface.
#pragma once

#include "cann/acl.h"
#include "cann/types/error.h"
#include "emulator/runtime/faults.h"

namespace emu {

using namespace cann;

struct Failure : std::runtime_error {
  Failure(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int status, const Parts&... message) {
  throw Failure(status, text(message...));
}

template <class... Parts>
void expect(bool condition, int status, const Parts&... message) {
  if (!condition) refuse<std::decay_t<const Parts&>...>(status, message...);
}

// Inside a catch block: keeps the message for aclGetRecentErrMsg and returns the status.
int report_current_exception(const char* function);

template <class Body>
int reporting(const char* function, Body body) noexcept {
  try {
    body();
    return ACL_SUCCESS;
  } catch (...) {
    return report_current_exception(function);
  }
}

// Every function of the C interface runs its body through this, or injects faults by itself.
template <class Body>
int guarded(const char* function, Body body) noexcept {
  return reporting(function, [&] {
    maybe_fail(function);
    body();
  });
}

}  // namespace emu
