#include "launch/output.h"

#include "launch/call.h"
#include "launch/dense.h"
#include "paddle/phi/core/device_context.h"
#include "paddle/phi/core/tensor_utils.h"
#include "runtime/flush.h"

namespace npu {
namespace {

phi::DenseTensorMeta& meta_of(phi::DenseTensor* tensor) {
  return *phi::DenseTensorUtils::GetMutableMeta(tensor);
}

int64_t numel_of(const phi::DenseTensorMeta& meta) {
  int64_t count = 1;
  for (int axis = 0; axis < meta.dims.size(); ++axis) count *= meta.dims.Get()[axis];
  return count;
}

bool has_contiguous_strides(const phi::DenseTensorMeta& meta) {
  if (meta.strides.size() != meta.dims.size()) return false;
  for (int64_t axis = meta.dims.size() - 1, step = 1; axis >= 0; step *= meta.dims.Get()[axis--]) {
    if (meta.strides.Get()[axis] != step) return false;
  }
  return true;
}

// InferMeta has mostly set these strides already.
void make_contiguous(phi::DenseTensorMeta& meta) {
  if (!has_contiguous_strides(meta)) meta.strides = phi::DenseTensorMeta::calc_strides(meta.dims);
}

void attach(phi::DenseTensor* tensor, const Tensor& memory) {
  Call::current().release(tensor);
  tensor->ResetHolder(memory.holder);
  meta_of(tensor).offset =
      static_cast<char*>(memory.address()) - static_cast<char*>(memory.holder->ptr());
  make_contiguous(meta_of(tensor));
}

// Whether the value is the tensor's own contiguous memory, as after a launch into an Output.
bool is_whole_of(const phi::DenseTensor& tensor, const Tensor& value) {
  const phi::DenseTensorMeta& meta = tensor.meta();
  return value.holder && value.holder == tensor.Holder() && to_paddle(value.dtype) == meta.dtype &&
         value.address() == static_cast<char*>(value.holder->ptr()) + meta.offset &&
         value.is_contiguous() && has_contiguous_strides(meta) && value.numel() == numel_of(meta);
}

// Whether others may read the result from the memory that the output has now.
bool must_stay(const phi::DenseTensor& tensor) {
  const Call& call = Call::current();
  if (!tensor.Holder() || tensor.place().GetType() != phi::AllocationType::CUSTOM) return false;
  return call.is_input(tensor.Holder().get()) ? !call.is_gradient()
                                              : tensor.Holder().use_count() > 1;
}

}  // namespace

Ints Output::shape() const { return from_paddle(tensor_->dims()); }

DType Output::dtype() const { return element_type(tensor_->dtype()); }

const Output& Output::resize(const Ints& dims) const {
  if (tensor_ && (dims != shape() || tensor_->dims().size() < 0)) {
    meta_of(tensor_).dims = to_paddle(dims);
    make_contiguous(meta_of(tensor_));
  }
  return *this;
}

const Output& Output::retype(DType type) const {
  if (tensor_) meta_of(tensor_).dtype = to_paddle(type);
  return *this;
}

Tensor Output::alloc() const {
  if (!tensor_) return {};
  Call& call = Call::current();
  phi::DenseTensorMeta& meta = meta_of(tensor_);
  if (meta.dtype == phi::DataType::UNDEFINED) meta.dtype = call.paddle_dtype();
  bool in_place = tensor_->Holder() && call.is_input(tensor_->Holder().get());
  if (in_place && call.is_gradient()) {
    call.release(tensor_);
  } else if (in_place && meta.strides.size() == meta.dims.size() && !meta.is_contiguous()) {
    return view_of(*tensor_);
  }
  make_contiguous(meta);
  for (int axis = 0; axis < meta.dims.size(); ++axis) {
    if (meta.dims.Get()[axis] < 0) fail("an output has the invalid shape ", shape());
  }
  if (!tensor_->Holder()) flush();  // As in Call::allocate.
  call.context().Alloc(tensor_, meta.dtype);
  return view_of(*tensor_);
}

Tensor Output::restride(const Ints& dims, const Ints& strides, int64_t byte_offset) const {
  if (!tensor_->has_allocation()) resize(dims).alloc();
  phi::DenseTensorMeta& meta = meta_of(tensor_);
  meta.dims = to_paddle(dims);
  meta.strides = to_paddle(strides);
  meta.offset = byte_offset;
  return view_of(*tensor_);
}

Tensor Output::alloc_on_host() const {
  if (!tensor_) return {};
  make_contiguous(meta_of(tensor_));
  Call::current().context().HostAlloc(tensor_, tensor_->dtype());
  return view_of(*tensor_);
}

void Output::assign(const Tensor& value) const {
  if (!tensor_) return;
  if (tensor_->dtype() == phi::DataType::UNDEFINED) retype(value.dtype);
  if (is_whole_of(*tensor_, value)) return;
  Ints dims = shape();
  bool same_size = value.numel() == dims.product();
  if (aliases(value) && same_size && value.is(view_of(*tensor_))) {
    if (value.is_contiguous()) make_contiguous(meta_of(tensor_));
    return;
  }
  bool adoptable = same_size && value.holder.use_count() == 1 && !value.on_host &&
                   value.offset == 0 && value.dtype == dtype() && value.is_contiguous();
  if (adoptable && !must_stay(*tensor_)) return attach(tensor_, value);
  Tensor to = alloc();
  if (to.numel() == 0) return;
  if (same_size && to.can_view(value.shape)) {
    copy(to.view(value.shape), value);
  } else {
    copy(to, same_size ? value.reshape(dims) : value);
  }
}

void Output::share(const Tensor& value) const {
  if (!tensor_) return;
  resize(value.shape);
  if (value.dtype != dtype()) retype(value.dtype);
  if (value.holder) {
    attach(tensor_, value.on_host && value.is_contiguous() ? value : contiguous(value));
  } else {
    alloc();
  }
}

bool Output::has_memory() const { return tensor_ && tensor_->has_allocation(); }

bool Output::aliases(const Tensor& x) const {
  return tensor_ && x.holder && tensor_->Holder() == x.holder;
}

}  // namespace npu
