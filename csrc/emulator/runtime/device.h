// Emulated devices. Each has one context, and the device's address is that context's handle.
#pragma once

#include <unordered_map>

#include "emulator/runtime/memory.h"
#include "emulator/runtime/stream.h"

namespace emu {

class Device {
 public:
  explicit Device(int index) : id(index), heap(index) {}

  // That of this thread's current context; refuses where there is none.
  static Device& current();
  // Null if the address is not on any device.
  static Device* owning(const void* address, size_t bytes);

  aclrtStream create_stream();
  void destroy_stream(aclrtStream handle);
  // Null is the default stream. Refuses a stream of another context.
  std::shared_ptr<Stream> stream(aclrtStream handle) const;
  void synchronize() const;
  void reset();
  // Its number on the machine, whatever ASCEND_RT_VISIBLE_DEVICES hides.
  int physical_id() const;

  const int id;
  Heap heap;
  std::atomic<bool> open{false};

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<aclrtStream, std::shared_ptr<Stream>> streams_{
      {nullptr, std::make_shared<Stream>()}};
};

// Refuses unless aclInit has run.
void expect_initialized();

}  // namespace emu
