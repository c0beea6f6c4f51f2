#pragma once

#include <functional>

#include "cann/acl.h"

namespace npu {

// Runs `body` as if it were a kernel, between the work before and after it on `stream`. It gets
// the device's compute stream, since Paddle's allocator orders temporaries on that one.
void with_compute_stream(int device, aclrtStream stream,
                         const std::function<void(aclrtStream)>& body);

}  // namespace npu
