// Times launches for paddle.profiler.
#pragma once

#include <atomic>
#include <cstdint>

#include "cann/acl.h"

namespace npu {

inline std::atomic<bool> profiling{false};

// Lives around the call that puts an operator or a collective on a stream. The device must be
// the thread's active one.
class ProfiledLaunch {
 public:
  ProfiledLaunch(const char* name, int device, aclrtStream stream) {
    if (profiling.load(std::memory_order_relaxed)) begin(name, device, stream);
  }
  ~ProfiledLaunch() {
    if (record_) end();
  }
  ProfiledLaunch(const ProfiledLaunch&) = delete;

  struct Record;

 private:
  void begin(const char* name, int device, aclrtStream stream);
  void end() noexcept;

  Record* record_ = nullptr;
};

}  // namespace npu
