#pragma once

#include "launch/call.h"

namespace npu {

// What FLAGS_npu_blocking_run and FLAGS_npu_check_nan_inf do after a kernel.
void check_finished_kernel(Call& call);

}  // namespace npu
