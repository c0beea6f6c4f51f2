#include "runtime/flags.h"

#include <strings.h>

#include <cstdlib>

#include "cann/types/error.h"
#include "paddle/common/flags.h"
#include "runtime/status.h"

COMMON_DECLARE_bool(check_nan_inf);
COMMON_DECLARE_bool(npu_storage_format);

namespace npu::flags {
namespace {

bool is_set(const char* name) {
  const char* value = std::getenv(name);
  return value && (strcasecmp(value, "1") == 0 || strcasecmp(value, "true") == 0);
}

}  // namespace

const bool kBlockingRun = is_set("FLAGS_npu_blocking_run");
const bool kCheckNanInf = is_set("FLAGS_npu_check_nan_inf");

void ignore_storage_format() { FLAGS_npu_storage_format = false; }

void refuse_paddle_nan_check() {
  if (!FLAGS_check_nan_inf) return;
  FLAGS_check_nan_inf = false;
  defer(std::make_exception_ptr(cann::InvalidArgument(
      "FLAGS_check_nan_inf cannot read npu tensors, and has been turned off; set "
      "FLAGS_npu_check_nan_inf=1 in the environment instead")));
}

}  // namespace npu::flags
