// The emulator's environment variables, read once.
#pragma once

#include <cstddef>

namespace emu {

enum class Mode { Fast, Strict, Dry };

struct Settings {
  Mode mode;
  int threads;
  int devices;
  size_t memory_bytes;  // Of each device.
};

// Throws a Failure that names a variable with a bad value.
const Settings& settings();

inline bool strict() { return settings().mode == Mode::Strict; }

}  // namespace emu
