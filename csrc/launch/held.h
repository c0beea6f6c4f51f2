// Holds back small in-place updates, so that a run of them costs a few launches over lists.
//
// All that is held is independent, so it may be issued in any order. It is issued, each batch on
// the stream that its kernel had, when any thread next uses the device (see runtime/flush.h).
#pragma once

#include "launch/tensor.h"

namespace npu {

// Updates that are alike. A batch owns its tensors, which keeps their memory alive.
class Batch {
 public:
  virtual ~Batch() = default;
  // Takes over the updates of a batch of the same class, if they are like its own.
  virtual bool absorb(Batch& other) = 0;
  // Launches the updates. It may run on any thread, after the kernel has returned, so it may not
  // touch the kernel's arguments, the host's memory or the host bridge.
  virtual void issue() = 0;
};

// Holds a batch that uses only these device tensors, of which absent ones are ignored. What is
// held already is issued first if it writes memory that the batch uses, or reads what it writes.
void hold_back(std::unique_ptr<Batch> batch, const Tensors& written, const Tensors& read);

}  // namespace npu
