// The kernel call that is running on this thread.
#pragma once

#include <string>

#include "launch/output.h"

namespace phi {
class Allocator;
class DeviceContext;
enum class DataType;
}  // namespace phi

namespace npu {

// The kernel cannot do this on the device, so the host bridge takes over.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Hands the whole call to the host bridge. Call it before writing to an in-place output.
template <class... Parts>
[[noreturn]] void fall_back(const Parts&... reason) {
  fail<Unsupported>(reason...);
}

// The type of one parameter of a Paddle kernel: inputs, then attributes, then outputs.
enum class Slot : uint8_t {
  Tensor,
  OptionalTensor,
  Tensors,
  OptionalTensors,
  Other,
  OptionalRows,
  Bool,
  Int,
  Long,
  Float,
  Double,
  DataType,
  String,
  Scalar,
  IntArray,
  Bools,
  Ints,
  Longs,
  Floats,
  Doubles,
  Strings,
  Scalars,
  Output,
  Outputs,
  OtherOut,
  End,
};

// One argument as Paddle passed it: a tensor (null if absent), an attribute, or an array of
// `count` tensor pointers.
struct Raw {
  const void* data;
  size_t count;
};

// Which kernel runs, and where: all that its launches need.
struct CallSite {
  const char* kernel;
  phi::DataType dtype;
  int device;
  aclrtStream stream;
  phi::Allocator* allocator;
};

// The kernel and dtype, for the start of a message.
std::string describe(const CallSite& site);

class Call {
 public:
  Call(const char* kernel, phi::DataType dtype, const phi::DeviceContext& context,
       const Slot* slots, const Raw* arguments);
  // Resumes a kernel that has returned, without its context and arguments.
  explicit Call(const CallSite& site);
  ~Call();
  Call(const Call&) = delete;

  static Call& current();

  const CallSite& site() const { return site_; }
  const char* kernel() const { return site_.kernel; }
  // The dtype that Paddle chose the kernel by.
  DType dtype() const;
  phi::DataType paddle_dtype() const { return site_.dtype; }
  bool is_gradient() const;
  const phi::DeviceContext& context() const { return *context_; }
  int device() const { return site_.device; }
  aclrtStream stream() const { return site_.stream; }
  const Slot* slots() const { return slots_; }
  const Raw& raw(int index) const { return arguments_[index]; }

  // Argument `index` as the type that our kernels take.
  template <class T>
  T get(int index);

  Tensor allocate(const Ints& shape, DType dtype) const;

  bool is_input(const phi::Allocation* memory) const {
    return inputs_.contains(reinterpret_cast<int64_t>(memory));
  }
  void note_write(const Tensor& x) { wrote_input_ |= is_input(x.holder.get()); }
  // Takes an output's memory away, in a way that `rewind` can undo.
  void release(phi::DenseTensor* output);
  // Puts the arguments back as Paddle passed them. False if an input has been overwritten.
  bool rewind();

  // Lets dtypes that CANN lacks pass as uint8.
  bool moves_bytes = false;

 private:
  struct Released {
    phi::DenseTensor* tensor;
    std::shared_ptr<phi::Allocation> holder;
    size_t offset;
  };

  Tensor input(const phi::TensorBase* tensor);

  CallSite site_;
  const phi::DeviceContext* context_ = nullptr;
  const Slot* slots_ = nullptr;
  const Raw* arguments_ = nullptr;
  Call* outer_;
  Ints inputs_;
  bool wrote_input_ = false;
  std::vector<Released> released_;
};

// The seed and offset for a random op, from the generator that paddle.seed sets. The generator
// then advances by `draws`, rounded up to the multiple of 4 that CANN wants of an offset.
struct RandomState {
  int64_t seed;
  int64_t offset;
};
RandomState next_random_state(int64_t draws);

}  // namespace npu
