// Host callbacks that run once a stream has reached them.
#pragma once

#include <functional>

#include "cann/acl.h"

namespace npu {

void add_callback(int device, aclrtStream stream, std::function<void()> callback);

// Waits for the callbacks of one stream, or of all where it is null.
void wait_for_callbacks(aclrtStream stream);

}  // namespace npu
