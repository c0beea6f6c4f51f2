// Devices and their contexts. Importing Paddle only counts devices; the rest starts on first use.
#pragma once

#include "cann/acl.h"

namespace npu {

constexpr int kMaxDevices = 64;

// 0 where the back end cannot start, in which case the cause is printed once.
int device_count();

// Makes the device's context current on this thread, opening it if need be.
void activate(int device);

// Whether this process has opened the device. False after a fork, which CANN does not survive.
bool is_open(int device);

// Each waits for queued work and for the callbacks behind it.
void synchronize_stream(int device, aclrtStream stream);
void synchronize_device(int device);
// As synchronize_device, for callers that may not flush: what is held back stays so.
void wait_for_device(int device);

// Waits for the open devices and releases them.
void shut_down();

}  // namespace npu
