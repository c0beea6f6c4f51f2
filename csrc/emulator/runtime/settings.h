// The emulator's environment variables, read once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace emu {

enum class Mode { Fast, Strict, Dry };

struct Settings {
  Mode mode;
  int threads;
  int devices;                    // Those that are visible.
  size_t memory_bytes;            // Of each device.
  std::vector<int> physical_ids;  // Of the visible devices.
};

// Throws a Failure that names a variable with a bad value.
const Settings& settings();

// The value of a variable that must be from 1 to `largest`.
int64_t whole_number(const char* name, int64_t fallback, int64_t largest);

inline bool strict() { return settings().mode == Mode::Strict; }

}  // namespace emu
