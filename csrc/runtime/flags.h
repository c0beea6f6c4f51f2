// The debugging flags, named as in the official plugin and read from the environment at load.
#pragma once

namespace npu::flags {

// Each kernel waits for its stream, so that a failure there is raised by the kernel that caused it.
extern const bool kBlockingRun;
// Each kernel raises if one of its floating outputs holds a NaN or an infinity.
extern const bool kCheckNanInf;

// Turns off FLAGS_npu_storage_format. Tensors have one format here, and what Paddle's Python does
// under that flag fails in a static graph.
void ignore_storage_format();

// Paddle's FLAGS_check_nan_inf reads device memory on the host. If it is set, this turns it off
// and leaves an error for the next launch, copy or synchronisation.
void refuse_paddle_nan_check();

}  // namespace npu::flags
