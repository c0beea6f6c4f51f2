// A kernel's outputs, and the destinations that aclnn calls write to.
#pragma once

#include <string>

#include "launch/tensor.h"

namespace npu {

// One of Paddle's output tensors, with the shape and dtype that its InferMeta chose.
//
// An in-place op's output shares memory with an input, so write it after the last read of that
// input. A gradient kernel's outputs never share memory with its inputs once allocated.
class Output {
 public:
  Output() = default;
  explicit Output(phi::DenseTensor* tensor) : tensor_(tensor) {}

  // False where Paddle does not want this output. resize, retype and assign then do nothing.
  explicit operator bool() const { return tensor_; }
  Ints shape() const;
  DType dtype() const;
  const Output& resize(const Ints& shape) const;
  const Output& retype(DType dtype) const;

  // The output's memory on the device; an absent Tensor where the output is not wanted.
  Tensor alloc() const;
  // Makes the output this view of the memory that it has, and returns the view.
  Tensor restride(const Ints& shape, const Ints& strides, int64_t byte_offset) const;
  // For an output that the registration declares to be on the host.
  Tensor alloc_on_host() const;

  // Gives the output this value, converted to its dtype and reshaped or broadcast to its shape.
  // A temporary is adopted at no cost; anything else is copied.
  void assign(const Tensor& value) const;
  // Makes the output this very memory and shape, where Paddle's own kernel shares data too.
  void share(const Tensor& value) const;

  bool has_memory() const;
  bool aliases(const Tensor& x) const;
  phi::DenseTensor* paddle_tensor() const { return tensor_; }

 private:
  phi::DenseTensor* tensor_ = nullptr;
};

using Outputs = std::vector<Output>;

// Where an aclnn call puts a result. By default that is a new tensor with the broadcast shape and
// the promoted dtype of the call's tensors. An absent Tensor is passed on as a null pointer.
struct Out {
  Out() = default;
  Out(const Tensor& given) : tensor(given), chosen(true) {}
  Out(const Output& output) : tensor(output.alloc()), chosen(true) {}

  // The default, written over a temporary that is no longer needed if its shape and dtype fit.
  static Out reusing(const Tensor& spare) {
    Out out;
    if (spare.holder.use_count() == 1) out.tensor = spare;
    return out;
  }

  Tensor tensor;
  bool chosen = false;
};

}  // namespace npu
