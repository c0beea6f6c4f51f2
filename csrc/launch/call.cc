#include "launch/call.h"

#include <cstring>

#include "launch/dense.h"
#include "paddle/phi/backends/custom/custom_context.h"
#include "paddle/phi/common/int_array.h"
#include "paddle/phi/common/scalar.h"
#include "paddle/phi/core/generator.h"
#include "paddle/phi/core/tensor_array.h"
#include "paddle/phi/core/tensor_utils.h"
#include "runtime/capture.h"
#include "runtime/flush.h"

namespace npu {
namespace {

thread_local Call* running = nullptr;

template <class T>
const T& value_of(const Raw& raw) {
  return *static_cast<const T*>(raw.data);
}

template <class To, class From>
To list_of(const Raw& raw) {
  const auto& values = value_of<std::vector<From>>(raw);
  return To(values.begin(), values.end());
}

Scalar scalar_from(const phi::Scalar& value) {
  switch (kind_of(npu::from_paddle(value.dtype()))) {
    case Kind::Bool: return value.to<bool>();
    case Kind::Integer: return value.to<int64_t>();
    case Kind::Floating: return value.to<double>();
    default:
      auto parts = value.to<phi::dtype::complex<double>>();
      return Scalar::complex(parts.real, parts.imag);
  }
}

}  // namespace

std::string describe(const CallSite& site) {
  return text("npu kernel ", site.kernel, " (", phi::DataTypeToString(site.dtype), ")");
}

Call::Call(const char* kernel, phi::DataType dtype, const phi::DeviceContext& context,
           const Slot* slots, const Raw* arguments)
    : site_{kernel, dtype, context.GetPlace().GetDeviceId(),
            static_cast<const phi::CustomContext&>(context).stream(),
            const_cast<phi::Allocator*>(&context.GetAllocator())},
      context_(&context),
      slots_(slots),
      arguments_(arguments),
      outer_(std::exchange(running, this)) {}

Call::Call(const CallSite& site) : site_(site), outer_(std::exchange(running, this)) {}

Call::~Call() { running = outer_; }

Call& Call::current() { return *running; }

DType Call::dtype() const { return element_type(site_.dtype); }

bool Call::is_gradient() const { return std::strstr(site_.kernel, "_grad"); }

Tensor Call::allocate(const Ints& shape, DType dtype) const {
  int64_t bytes = size_of(dtype);
  for (int64_t extent : shape) {
    require(extent >= 0 && !__builtin_mul_overflow(bytes, extent, &bytes), "cannot allocate shape ",
            shape);
  }
  Tensor x(shape, dtype);
  if (bytes == 0) return x;
  flush();  // What is held back may be all that keeps some memory in use.
  x.holder = site_.allocator->Allocate(bytes);
  x.base = static_cast<char*>(x.holder->ptr());
  if (Graph* graph = graph_of(stream())) {
    // The graph owns it. With a count of its own, the kernel can still tell a temporary.
    graph->memory.push_back(x.holder);
    x.holder = {x.holder.get(), [owner = x.holder](phi::Allocation*) {}};
  }
  return x;
}

void Call::release(phi::DenseTensor* output) {
  if (output->Holder()) released_.push_back({output, output->Holder(), output->offset()});
  output->clear();
}

bool Call::rewind() {
  for (; !released_.empty(); released_.pop_back()) {
    const Released& old = released_.back();
    old.tensor->clear();
    old.tensor->ResetHolder(old.holder);
    old.tensor->set_offset(old.offset);
  }
  return !wrote_input_;
}

Tensor Call::input(const phi::TensorBase* tensor) {
  if (!tensor) return {};
  const auto& dense = static_cast<const phi::DenseTensor&>(*tensor);
  if (dense.Holder()) inputs_.push_back(reinterpret_cast<int64_t>(dense.Holder().get()));
  return npu::from_paddle(dense);
}

template <>
Tensor Call::get(int index) {
  return input(static_cast<const phi::TensorBase*>(raw(index).data));
}

template <>
Tensors Call::get(int index) {
  Tensors tensors;
  tensors.reserve(raw(index).count);
  for (size_t i = 0; i < raw(index).count; ++i) {
    const phi::TensorBase* tensor = static_cast<const phi::TensorBase* const*>(raw(index).data)[i];
    if (tensor && !phi::DenseTensor::classof(tensor)) fall_back("an input is not a dense tensor");
    tensors.push_back(input(tensor));
  }
  return tensors;
}

template <>
const phi::TensorBase* Call::get(int index) {
  return static_cast<const phi::TensorBase*>(raw(index).data);
}

template <>
phi::TensorBase* Call::get(int index) {
  return const_cast<phi::TensorBase*>(get<const phi::TensorBase*>(index));
}

template <>
Output Call::get(int index) {
  return Output(static_cast<phi::DenseTensor*>(get<phi::TensorBase*>(index)));
}

template <>
Outputs Call::get(int index) {
  auto* first = static_cast<phi::DenseTensor* const*>(raw(index).data);
  return Outputs(first, first + raw(index).count);
}

template <>
bool Call::get(int index) {
  return value_of<bool>(raw(index));
}

template <>
int64_t Call::get(int index) {
  return slots_[index] == Slot::Int ? value_of<int>(raw(index)) : value_of<int64_t>(raw(index));
}

template <>
double Call::get(int index) {
  return slots_[index] == Slot::Float ? value_of<float>(raw(index)) : value_of<double>(raw(index));
}

template <>
DType Call::get(int index) {
  return element_type(value_of<phi::DataType>(raw(index)));
}

template <>
std::string Call::get(int index) {
  return value_of<std::string>(raw(index));
}

template <>
std::vector<std::string> Call::get(int index) {
  return value_of<std::vector<std::string>>(raw(index));
}

template <>
Scalar Call::get(int index) {
  return scalar_from(value_of<phi::Scalar>(raw(index)));
}

template <>
std::vector<Scalar> Call::get(int index) {
  std::vector<Scalar> values;
  for (const phi::Scalar& value : value_of<std::vector<phi::Scalar>>(raw(index))) {
    values.push_back(scalar_from(value));
  }
  return values;
}

template <>
Ints Call::get(int index) {
  switch (slots_[index]) {
    case Slot::Bools: return list_of<Ints, bool>(raw(index));
    case Slot::Ints: return list_of<Ints, int>(raw(index));
    case Slot::Longs: return list_of<Ints, int64_t>(raw(index));
    default: return list_of<Ints, int64_t>({&value_of<phi::IntArray>(raw(index)).GetData(), 0});
  }
}

template <>
std::vector<double> Call::get(int index) {
  return slots_[index] == Slot::Floats ? list_of<std::vector<double>, float>(raw(index))
                                       : value_of<std::vector<double>>(raw(index));
}

RandomState next_random_state(int64_t draws) {
  // Every replay would draw the same numbers.
  refuse_in_capture(running->device(), running->stream(), "a random operation");
  auto [seed, offset] = running->context().GetGenerator()->IncrementOffset((draws + 3) / 4 * 4);
  return {int64_t(seed), int64_t(offset)};
}

}  // namespace npu
