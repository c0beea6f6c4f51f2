// Turns CANN's status codes into exceptions, and exceptions into Paddle's.
#pragma once

#include <stdexcept>
#include <string>

#include "cann/loader.h"

namespace npu {

// A call to CANN failed.
struct DeviceError : std::runtime_error {
  DeviceError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

// Throws a DeviceError that holds CANN's own message.
[[noreturn]] void raise_status(int status, const std::string& call);

inline void check(int status, const char* call) {
  if (status != ACL_SUCCESS) raise_status(status, call);
}

// Paddle ends the process when certain hooks fail. They call this inside their catch block, and
// the next launch, copy or synchronisation raises the error.
void defer_current_exception();
void defer(std::exception_ptr failure);
void raise_deferred();

// Inside a catch block: rethrows as EnforceNotMet, the only exception that Paddle lets through.
[[noreturn]] void rethrow_for_paddle(const std::string& context);
// As rethrow_for_paddle, but an error of Paddle's own gets the context too.
[[noreturn]] void rethrow_for_paddle_naming(const std::string& context);

}  // namespace npu

#define CANN_CALL(function, ...) npu::check(CANN(function)(__VA_ARGS__), #function)
