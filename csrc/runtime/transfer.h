// Copies and memsets. Each is ordered after the work already on `stream`; a null stream means
// that the caller has waited, and the call then completes before it returns.
#pragma once

#include <cstddef>

#include "cann/acl.h"

namespace npu {

// The host memory may be reused as soon as this returns.
void copy_to_device(int device, aclrtStream stream, void* to, const void* from, size_t bytes);
// The bytes have arrived when this returns.
void copy_to_host(int device, aclrtStream stream, void* to, const void* from, size_t bytes);
void copy_on_device(int device, aclrtStream stream, void* to, const void* from, size_t bytes);
void set_bytes(int device, aclrtStream stream, void* to, unsigned char value, size_t bytes);

}  // namespace npu
