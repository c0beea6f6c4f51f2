// CUSTOM_DEVICE_BLACK_LIST: the kernels, separated by commas, that the user wants on the CPU.
#pragma once

namespace npu {

// Reads the list and hides it from Paddle, whose own fallback cannot be observed, has no half
// types, and is passed over wherever a kernel takes views.
void take_over_black_list();

// Whether the list has the kernel's name, or that of its legacy operator.
bool is_black_listed(const char* kernel);

}  // namespace npu
