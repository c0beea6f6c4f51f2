#pragma once

#include "cann/api.h"
#include "emulator/runtime/memory.h"

namespace emu {

// Refuses descriptors that the API's row does not allow, or that reach outside their allocation.
// Returns the size of the workspace: as on the chip, room to make each view contiguous.
uint64_t check_arguments(const cann::Api& api, const void* const* descriptors, const Heap& heap);

}  // namespace emu
