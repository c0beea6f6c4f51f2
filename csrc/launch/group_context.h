// Paddle's static executor runs a collective on a device context that belongs to its group. On a
// custom device it forgets to create that context, and crashes; once created, it has no allocator.
#pragma once

namespace phi {
class DeviceContext;
}

namespace npu {

// Makes Paddle create a context for the group that it is constructing.
void request_group_context(int device);

// If `context` is a group's, gives it the stream and the allocators of the device's own.
void complete_group_context(const phi::DeviceContext& context);

}  // namespace npu
