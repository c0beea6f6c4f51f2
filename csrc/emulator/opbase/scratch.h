// Temporary tensors for the Work that is running on this thread.
#pragma once

#include "emulator/opbase/tensor.h"

namespace emu {

// Uninitialised and contiguous. It comes from the caller's workspace while that lasts, then from
// host memory that the thread keeps between operators. Not for use inside parallel_for.
Tensor scratch(const Ints& shape, DType dtype);

// Scratch tensors live until the innermost scope ends. Each operator runs inside one.
class ScratchScope {
 public:
  ScratchScope();
  ScratchScope(char* workspace, size_t bytes);
  ~ScratchScope();
  ScratchScope(const ScratchScope&) = delete;

 private:
  char* workspace_;
  size_t workspace_left_;
  size_t used_;
  size_t overflows_;
};

}  // namespace emu
