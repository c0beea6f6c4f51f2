#include "emulator/opbase/scratch.h"

#include <cstdlib>
#include <memory>
#include <utility>

#include "emulator/runtime/memory.h"

namespace emu {
namespace {

constexpr size_t kAlignment = 64;
// Fresh pages cost more than most operators, so this much is kept for the next one.
constexpr size_t kMostKept = 256 << 20;

using Block = std::unique_ptr<char, decltype(&std::free)>;

Block allocate(size_t bytes) {
  Block block(static_cast<char*>(std::aligned_alloc(kAlignment, bytes)), std::free);
  if (!block) throw std::bad_alloc();
  return block;
}

struct Arena {
  char* take(size_t bytes) {
    if (bytes <= workspace_left) {
      workspace_left -= bytes;
      return workspace + workspace_left;
    }
    if (bytes > kMostKept - used) return overflows.emplace_back(allocate(bytes)).get();
    if (!kept) kept = allocate(kMostKept);  // Only the pages that get used become resident.
    used += bytes;
    return kept.get() + used - bytes;
  }

  char* workspace = nullptr;
  size_t workspace_left = 0;
  Block kept{nullptr, std::free};
  size_t used = 0;
  std::vector<Block> overflows;
};

// Work may run while the process exits, after this thread's own destructors.
Arena& arena() {
  thread_local Arena* current = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(current, nullptr); }
  };
  if (!current) {
    current = new Arena;
    thread_local Owner owner;
  }
  return *current;
}

}  // namespace

Tensor scratch(const Ints& shape, DType dtype) {
  Tensor x(shape, dtype);
  x.base = arena().take((x.bytes() / kAlignment + 1) * kAlignment);
  poison(x.base, x.bytes());
  return x;
}

ScratchScope::ScratchScope() {
  const Arena& state = arena();
  workspace_ = state.workspace;
  workspace_left_ = state.workspace_left;
  used_ = state.used;
  overflows_ = state.overflows.size();
}

ScratchScope::ScratchScope(char* workspace, size_t bytes) : ScratchScope() {
  arena().workspace = workspace;
  arena().workspace_left = bytes;
}

ScratchScope::~ScratchScope() {
  Arena& state = arena();
  state.workspace = workspace_;
  state.workspace_left = workspace_left_;
  state.used = used_;
  state.overflows.erase(state.overflows.begin() + overflows_, state.overflows.end());
}

}  // namespace emu
