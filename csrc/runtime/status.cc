#include "runtime/status.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "cann/types/error.h"
#include "paddle/common/enforce.h"

namespace npu {
namespace {

std::mutex deferred_mutex;
std::exception_ptr deferred;
std::atomic<bool> has_deferred{false};

// It becomes MemoryError. Its header needs glog's, which not every wheel has.
bool is_paddle_bad_alloc(const std::exception& error) {
  return std::string_view(typeid(error).name()) == "N6paddle6memory10allocation8BadAllocE";
}

}  // namespace

void raise_status(int status, const std::string& call) {
  const char* message = CANN(aclGetRecentErrMsg)();
  throw DeviceError(status, cann::text(call, " failed with status ", status, ": ",
                                       message ? message : "CANN gave no message"));
}

void defer_current_exception() { defer(std::current_exception()); }

void defer(std::exception_ptr failure) {
  std::lock_guard lock(deferred_mutex);
  if (!deferred) deferred = failure;
  has_deferred = true;
}

void raise_deferred() {
  if (!has_deferred.load(std::memory_order_relaxed)) return;
  std::lock_guard lock(deferred_mutex);
  has_deferred = false;
  if (deferred) std::rethrow_exception(std::exchange(deferred, nullptr));
}

void rethrow_for_paddle(const std::string& context) {
  namespace errors = common::errors;
  try {
    throw;
  } catch (const common::enforce::EnforceNotMet&) {
    throw;
  } catch (const std::bad_alloc&) {
    PADDLE_THROW(errors::ResourceExhausted("%s: out of host memory", context));
  } catch (const cann::InvalidArgument& error) {
    PADDLE_THROW(errors::InvalidArgument("%s: %s", context, error.what()));
  } catch (const DeviceError& error) {
    if (error.status == ACLNN_ERR_PARAM_INVALID) {
      PADDLE_THROW(errors::InvalidArgument("%s: %s", context, error.what()));
    }
    PADDLE_THROW(errors::Unavailable("%s: %s", context, error.what()));
  } catch (const std::exception& error) {
    if (is_paddle_bad_alloc(error)) {
      PADDLE_THROW(common::errors::ResourceExhausted("%s: %s", context, error.what()));
    }
    PADDLE_THROW(errors::Unavailable("%s: %s", context, error.what()));
  }
}

void rethrow_for_paddle_naming(const std::string& context) {
  try {
    rethrow_for_paddle(context);
  } catch (common::enforce::EnforceNotMet& error) {
    std::string message = error.what();
    if (message.find(context) == std::string::npos) error.set_error_str(context + ": " + message);
    throw;
  }
}

}  // namespace npu
