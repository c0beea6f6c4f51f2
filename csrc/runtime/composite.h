#pragma once

namespace npu {

// Whether Paddle's "prim" switches make it compose gradients from simple ops, in place of calling
// their kernels.
bool gradients_are_composite();

}  // namespace npu
