// phi::KernelContext is how the static executor passes arguments, and how the host bridge does.
#pragma once

#include "launch/call.h"

namespace phi {
class KernelContext;
}

namespace npu {

constexpr bool is_input(Slot slot) { return slot < Slot::Bool; }
constexpr bool is_output(Slot slot) { return slot >= Slot::Output; }
constexpr bool is_list(Slot slot) {
  return slot == Slot::Tensors || slot == Slot::OptionalTensors || slot == Slot::Outputs;
}

// Unpacks the context and dispatches pair `index`.
void dispatch(int index, phi::KernelContext& context);

void append_attribute(phi::KernelContext& context, Slot slot, const Raw& value);

}  // namespace npu
