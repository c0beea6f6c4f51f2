#include "emulator/runtime/memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "emulator/runtime/failure.h"
#include "emulator/runtime/settings.h"

namespace emu {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kHugePage = 2 << 20;
constexpr size_t kBlockAlignment = 512;

using Blocks = std::map<const char*, size_t>;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// aclrtMalloc rounds a size up to 32 bytes and adds 32 more.
size_t footprint(size_t bytes) { return round_up(round_up(bytes, 32) + 32, kBlockAlignment); }

// Twice the capacity, so that gaps between blocks do not run a device out of addresses.
size_t device_range() { return round_up(2 * settings().memory_bytes, kHugePage); }

// The first half holds the device addresses, the second their data.
struct AddressSpace {
  AddressSpace() : half(device_range() * settings().devices) {
    void* range = mmap(nullptr, 2 * half + kHugePage, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    start = reinterpret_cast<char*>(round_up(reinterpret_cast<size_t>(range), kHugePage));
    expect(range != MAP_FAILED && mprotect(start + half, half, PROT_READ | PROT_WRITE) == 0,
           ACL_ERROR_RT_MEMORY_ALLOCATION,
           "cannot reserve address space; lower PADDLE_NPU_EMULATOR_MEMORY_MB");
    madvise(start + half, half, MADV_HUGEPAGE);
    madvise(start + half, half, MADV_DONTFORK);
  }
  size_t half;
  char* start;
};

const AddressSpace& space() {
  static const AddressSpace reserved;
  return reserved;
}

bool within(const Blocks& blocks, const void* address, size_t bytes) {
  auto* first = static_cast<const char*>(address);
  auto after = blocks.upper_bound(first);
  if (after == blocks.begin()) return false;
  auto [start, size] = *std::prev(after);
  return size_t(first - start) <= size && bytes <= size - (first - start);
}

// Gives the whole pages of a range back to the system.
void discard(char* host, size_t bytes) {
  size_t first = round_up(reinterpret_cast<size_t>(host), kPage);
  size_t last = reinterpret_cast<size_t>(host + bytes) / kPage * kPage;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

std::mutex pinned_mutex;
Blocks& pinned = *new Blocks;

}  // namespace

char* host_address(const void* device_address) {
  return const_cast<char*>(static_cast<const char*>(device_address)) + space().half;
}

bool is_device_address(const void* address) {
  return size_t(static_cast<const char*>(address) - space().start) < space().half;
}

bool is_pinned(const void* address, size_t bytes) {
  std::lock_guard lock(pinned_mutex);
  return within(pinned, address, bytes);
}

void poison(void* host, size_t bytes) {
  if (strict()) std::memset(host, 0xFF, bytes);
}

Heap::Heap(int device) : start_(space().start + device * device_range()) {}

void* Heap::allocate(size_t bytes) {
  std::unique_lock lock(mutex_);
  size_t capacity = settings().memory_bytes;
  expect(bytes <= capacity && footprint(bytes) <= capacity - used_, ACL_ERROR_RT_MEMORY_ALLOCATION,
         "out of device memory: ", bytes, " bytes wanted, ", capacity - used_, " free");
  const char* gap = start_;
  for (auto [start, size] : blocks_) {
    if (size_t(start - gap) >= footprint(bytes)) break;
    gap = start + footprint(size);
  }
  expect(gap + footprint(bytes) <= start_ + device_range(), ACL_ERROR_RT_MEMORY_ALLOCATION,
         "out of device memory: no gap of ", bytes, " bytes");
  blocks_[gap] = bytes;
  used_ += footprint(bytes);
  poison(host_address(gap), bytes);
  return const_cast<char*>(gap);
}

void Heap::free(void* address) {
  std::unique_lock lock(mutex_);
  auto block = blocks_.find(static_cast<char*>(address));
  expect(block != blocks_.end(), ACL_ERROR_RT_PARAM_INVALID,
         "the address is not that of a live allocation on this device");
  poison(host_address(address), block->second);
  discard(host_address(address), footprint(block->second));
  used_ -= footprint(block->second);
  blocks_.erase(block);
}

void Heap::free_all() {
  std::unique_lock lock(mutex_);
  discard(host_address(start_), device_range());
  blocks_.clear();
  used_ = 0;
}

bool Heap::holds(const void* address, size_t bytes) const {
  std::shared_lock lock(mutex_);
  return within(blocks_, address, bytes);
}

size_t Heap::used() const {
  std::shared_lock lock(mutex_);
  return used_;
}

void* allocate_pinned(size_t bytes) {
  void* address = std::aligned_alloc(64, round_up(bytes, 64));
  expect(address, ACL_ERROR_RT_MEMORY_ALLOCATION, "out of host memory");
  poison(address, bytes);
  std::lock_guard lock(pinned_mutex);
  pinned[static_cast<char*>(address)] = bytes;
  return address;
}

void free_pinned(void* address) {
  std::lock_guard lock(pinned_mutex);
  expect(pinned.erase(static_cast<char*>(address)), ACL_ERROR_RT_PARAM_INVALID,
         "the address did not come from aclrtMallocHost");
  std::free(address);
}

}  // namespace emu
