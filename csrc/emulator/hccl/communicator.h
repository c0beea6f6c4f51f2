#pragma once

#include "cann/hccl.h"
#include "emulator/hccl/transport.h"
#include "emulator/runtime/device.h"

namespace emu::hccl {

struct Communicator : std::enable_shared_from_this<Communicator> {
  Communicator(const std::string& unique_name, int size, int own_rank);

  // Refuses a handle that is not live, or belongs to another device than the current one.
  static std::shared_ptr<Communicator> of(HcclComm handle);

  // Runs `work` on the stream, after this communicator's earlier operations on any stream.
  void enqueue(const char* operation, aclrtStream stream, std::function<void(Communicator&)> work);

  const std::string name;
  const int ranks;
  const int rank;
  Device& device;
  Transport transport;

 private:
  std::mutex mutex_;
  Mark last_;
};

// As `guarded`, with HCCL's status codes.
template <class Body>
HcclResult guarded_hccl(const char* function, Body body) {
  int status = guarded(function, body);
  return status <= HCCL_E_SUSPENDING ? HcclResult(status) : HCCL_E_RUNTIME;
}

}  // namespace emu::hccl
