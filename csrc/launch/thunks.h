// The functions that Paddle's eager mode calls. generated/thunks.cc has one per (kernel, dtype).
#pragma once

#include "launch/call.h"
#include "paddle/phi/common/int_array.h"
#include "paddle/phi/common/scalar.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/selected_rows.h"
#include "paddle/phi/core/sparse_coo_tensor.h"
#include "paddle/phi/core/sparse_csr_tensor.h"
#include "paddle/phi/core/tensor_array.h"

namespace npu {

struct Pair {
  const char* kernel;
  phi::DataType dtype;
  const Slot* slots;
  void* thunk;
  // False where this Paddle's kernel has other parameters than ours are written for.
  bool fits_native;
};

extern const Pair kPairs[];
extern const size_t kPairCount;

// Runs pair `index` natively or on the host bridge, and raises only what Paddle can catch.
void dispatch(int index, const phi::DeviceContext& context, const Raw* arguments);

// Every tensor starts with its TensorBase. Paddle passes the gradient of an unused result as a
// reference to null, so only the address is touched.
template <class T>
Raw raw_argument(const T& value) {
  return {&value, 1};
}
template <class T>
Raw raw_argument(T* const& output) {
  return {output, 1};
}
template <class T>
Raw raw_argument(const std::vector<T*>& tensors) {
  return {tensors.data(), tensors.size()};
}
template <class T>
Raw raw_argument(const paddle::optional<T>& value) {
  return value ? raw_argument(*value) : Raw{nullptr, 0};
}

template <class... Parameters>
struct Thunks {
  template <int kIndex>
  static void call(const phi::DeviceContext& context, Parameters... arguments) {
    forward(kIndex, context, arguments...);
  }

  [[gnu::noinline]] static void forward(int index, const phi::DeviceContext& context,
                                        const Parameters&... arguments) {
    const Raw raw[] = {raw_argument(arguments)..., {}};
    dispatch(index, context, raw);
  }
};

}  // namespace npu
