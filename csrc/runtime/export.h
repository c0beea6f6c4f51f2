#pragma once

// Marks a function that Paddle, or paddle_npu_plugin through ctypes, looks up by name.
#define NPU_EXPORT extern "C" __attribute__((visibility("default")))
