#include "launch/dense.h"

#include "launch/call.h"
#include "runtime/capture.h"

namespace npu {
namespace {

constexpr uintptr_t kBaseAlignment = 32;

constexpr std::pair<phi::DataType, DType> kDTypes[] = {
    {phi::DataType::FLOAT32, DType::Float32},
    {phi::DataType::FLOAT16, DType::Float16},
    {phi::DataType::BFLOAT16, DType::BFloat16},
    {phi::DataType::INT64, DType::Int64},
    {phi::DataType::BOOL, DType::Bool},
    {phi::DataType::INT32, DType::Int32},
    {phi::DataType::FLOAT64, DType::Float64},
    {phi::DataType::INT8, DType::Int8},
    {phi::DataType::INT16, DType::Int16},
    {phi::DataType::UINT8, DType::UInt8},
    {phi::DataType::UINT16, DType::UInt16},
    {phi::DataType::UINT32, DType::UInt32},
    {phi::DataType::UINT64, DType::UInt64},
    {phi::DataType::COMPLEX64, DType::Complex64},
    {phi::DataType::COMPLEX128, DType::Complex128},
};

[[gnu::always_inline]] inline void append(Ints& to, const phi::DDim& dims) {
  for (int axis = 0; axis < dims.size(); ++axis) to.push_back(dims.Get()[axis]);
}

}  // namespace

DType from_paddle(phi::DataType dtype) {
  for (auto [theirs, ours] : kDTypes) {
    if (theirs == dtype) return ours;
  }
  return DType::Undefined;
}

phi::DataType to_paddle(DType dtype) {
  for (auto [theirs, ours] : kDTypes) {
    if (ours == dtype) return theirs;
  }
  return phi::DataType::UNDEFINED;
}

DType element_type(phi::DataType dtype) {
  DType ours = from_paddle(dtype);
  if (ours != DType::Undefined || dtype == phi::DataType::UNDEFINED) return ours;
  if (Call::current().moves_bytes && phi::SizeOf(dtype) == 1) return DType::UInt8;
  fall_back("CANN has no ", phi::DataTypeToString(dtype));
}

Ints from_paddle(const phi::DDim& dims) {
  Ints values;
  append(values, dims);
  return values;
}

phi::DDim to_paddle(const Ints& shape) {
  require(shape.size() <= phi::DDim::kMaxRank, "Paddle has no tensor of shape ", shape);
  return phi::DDim(shape.data(), int(shape.size()));
}

Tensor view_of(const phi::DenseTensor& dense) {
  const phi::DenseTensorMeta& meta = dense.meta();
  Tensor x;
  x.dtype = element_type(meta.dtype);
  append(x.shape, meta.dims);
  bool has_memory = dense.Holder() && dense.Holder()->ptr();
  if (has_memory && meta.strides.size() == meta.dims.size()) {
    append(x.strides, meta.strides);
  } else {
    x.strides = contiguous_strides(x.shape);
  }
  if (!has_memory) return x;
  x.holder = dense.Holder();
  if (capturing.load(std::memory_order_relaxed)) {
    if (Graph* graph = graph_of(Call::current().stream())) graph->memory.push_back(x.holder);
  }
  x.on_host = x.holder->place().GetType() != phi::AllocationType::CUSTOM;
  char* start = static_cast<char*>(x.holder->ptr());
  x.base = start - reinterpret_cast<uintptr_t>(start) % kBaseAlignment;
  if (int64_t bytes = start + meta.offset - x.base) {
    require(bytes % size_of(x.dtype) == 0, "a ", x.dtype, " tensor starts at an unaligned byte");
    x.offset = bytes / size_of(x.dtype);
  }
  return x;
}

Tensor from_paddle(const phi::DenseTensor& dense) {
  Tensor x = view_of(dense);
  Ints reversed = make_strides_positive(x);
  if (!reversed.empty()) x = flip(x, reversed);
  return x;
}

}  // namespace npu
