// The tensor that kernels work with, and the operations that move its data.
#pragma once

#include <memory>
#include <vector>

#include "cann/types/layout.h"
#include "cann/types/scalar.h"

namespace phi {
class Allocation;
class DenseTensor;
class TensorBase;
}  // namespace phi

namespace npu {

using namespace cann;

// A strided view of memory from Paddle's allocator. Copying one copies no data.
// A default-constructed Tensor stands for an absent optional input.
struct Tensor : Viewable<Tensor> {
  using Viewable::Viewable;

  // False for an absent input, and for one that Paddle passes only for its shape.
  explicit operator bool() const { return holder || (dtype != DType::Undefined && numel() == 0); }
  // The address of the first element. Host code may dereference it only where `on_host`.
  void* address() const { return base + offset * size_of(dtype); }
  // A view where the strides allow, otherwise a copy. One extent may be -1.
  Tensor reshape(const Ints& dims) const;
  bool overlaps(const Tensor& other) const;
  // The same elements in the same order.
  bool is(const Tensor& other) const;

  std::shared_ptr<phi::Allocation> holder;
  char* base = nullptr;
  bool on_host = false;
};

using Tensors = std::vector<Tensor>;

Tensor empty(const Ints& shape, DType dtype);
inline Tensor empty_like(const Tensor& x) { return empty(x.shape, x.dtype); }
Tensor full(const Ints& shape, const Scalar& value, DType dtype);
inline Tensor zeros(const Ints& shape, DType dtype) { return full(shape, 0, dtype); }

// Both return `to`, which may be any view. copy broadcasts and converts.
Tensor fill(const Tensor& to, const Scalar& value);
Tensor copy(const Tensor& to, const Tensor& from);

// New contiguous tensors.
Tensor clone(const Tensor& x);
Tensor flip(const Tensor& x, const Ints& axes);
// These return x itself where it already is what they ask for.
Tensor contiguous(const Tensor& x);
Tensor cast(const Tensor& x, DType dtype);
// x in float32 if it is a half type.
inline Tensor widen(const Tensor& x) { return is_half(x.dtype) ? cast(x, DType::Float32) : x; }
// x if it is a temporary that nothing else refers to, otherwise a clone.
Tensor writable(const Tensor& x);

// Makes a view's strides non-negative, and returns the axes that this reverses.
Ints make_strides_positive(Tensor& x);

// Host to device, without waiting.
Tensor upload(const void* data, const Ints& shape, DType dtype);
inline Tensor upload(const Ints& values) {
  return upload(values.data(), {values.size()}, DType::Int64);
}

// Device to host. These wait for the stream, unless the tensor is on the host already.
void download(void* to, const Tensor& from);
Ints download_ints(const Tensor& x);
std::vector<double> download_reals(const Tensor& x);
// The value of a tensor of one element.
Scalar item(const Tensor& x);

}  // namespace npu
