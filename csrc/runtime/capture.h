// The graph that is being captured, if any. Paddle captures one at a time.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "cann/acl_tools.h"

namespace npu {

struct Graph {
  int device;
  aclrtStream stream;
  aclmdlRI model = nullptr;
  // All that a replay reads or writes. Paddle has no private pool for a custom device's graph, and
  // would give freed temporaries to other tensors.
  std::vector<std::shared_ptr<void>> memory = {};
};

inline std::atomic<Graph*> capturing{nullptr};

// The graph that work on this stream goes into, or null.
inline Graph* graph_of(aclrtStream stream) {
  Graph* graph = capturing.load(std::memory_order_acquire);
  return graph && graph->stream == stream ? graph : nullptr;
}

// Raises before CANN is asked, which would spoil the capture. A null stream means the whole device.
void refuse_in_capture(int device, aclrtStream stream, const char* what);

}  // namespace npu
