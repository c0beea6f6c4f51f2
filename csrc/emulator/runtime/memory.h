// Device memory. Its addresses lie in a range that host code cannot touch, at a fixed distance
// from the pages that hold the data.
#pragma once

#include <cstddef>
#include <map>
#include <shared_mutex>

namespace emu {

// Where the data of a device address is.
char* host_address(const void* device_address);

bool is_device_address(const void* address);
// Whether the range lies within one block from aclrtMallocHost.
bool is_pinned(const void* address, size_t bytes);

// In strict mode, fills memory with bytes that are NaN in every floating type.
void poison(void* host, size_t bytes);

// The memory of one device.
class Heap {
 public:
  explicit Heap(int device);

  void* allocate(size_t bytes);
  void free(void* address);
  void free_all();
  // Whether the range lies within one live allocation.
  bool holds(const void* address, size_t bytes) const;
  size_t used() const;

 private:
  char* start_;
  size_t used_ = 0;
  mutable std::shared_mutex mutex_;
  std::map<const char*, size_t> blocks_;
};

void* allocate_pinned(size_t bytes);
void free_pinned(void* address);

}  // namespace emu
