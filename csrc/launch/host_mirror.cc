#include "launch/host_mirror.h"

#include "cann/types/half.h"
#include "launch/call.h"
#include "paddle/phi/core/selected_rows.h"
#include "paddle/phi/core/sparse_coo_tensor.h"
#include "paddle/phi/core/sparse_csr_tensor.h"
#include "paddle/phi/core/tensor_array.h"
#include "paddle/phi/core/tensor_utils.h"

namespace npu {
namespace {

using phi::DenseTensor;

template <class T>
const T* as(const phi::TensorBase& tensor) {
  return T::classof(&tensor) ? static_cast<const T*>(&tensor) : nullptr;
}

std::unique_ptr<phi::TensorBase> make_like(const phi::TensorBase& tensor) {
  if (as<phi::TensorArray>(tensor)) return std::make_unique<phi::TensorArray>();
  if (as<phi::SelectedRows>(tensor)) return std::make_unique<phi::SelectedRows>();
  if (as<phi::SparseCooTensor>(tensor)) return std::make_unique<phi::SparseCooTensor>();
  if (as<phi::SparseCsrTensor>(tensor)) return std::make_unique<phi::SparseCsrTensor>();
  require<Unsupported>(as<DenseTensor>(tensor), "npu has no ", tensor.type_info().name());
  return std::make_unique<DenseTensor>();
}

// Gives `to` the structure of `from`, and calls each(to's, from's) on their dense parts.
template <class Each>
void transfer(phi::TensorBase& to, const phi::TensorBase& from, Each each) {
  if (auto* array = as<phi::TensorArray>(from)) {
    auto& target = static_cast<phi::TensorArray&>(to);
    target.resize(array->size());
    for (size_t i = 0; i < array->size(); ++i) each(target[i], array->at(i));
  } else if (auto* rows = as<phi::SelectedRows>(from)) {
    auto& target = static_cast<phi::SelectedRows&>(to);
    target.set_rows(rows->rows());
    target.set_height(rows->height());
    each(*target.mutable_value(), rows->value());
  } else if (auto* coo = as<phi::SparseCooTensor>(from)) {
    auto& target = static_cast<phi::SparseCooTensor&>(to);
    each(*target.mutable_indices(), coo->indices());
    each(*target.mutable_values(), coo->values());
    target.SetMember(target.indices(), target.values(), coo->meta(), coo->coalesced());
    target.set_type(target.values().dtype());
  } else if (auto* csr = as<phi::SparseCsrTensor>(from)) {
    auto& target = static_cast<phi::SparseCsrTensor&>(to);
    each(*target.mutable_crows(), csr->crows());
    each(*target.mutable_cols(), csr->cols());
    each(*target.mutable_values(), csr->values());
    *phi::DenseTensorUtils::GetMutableMeta(&target) = csr->meta();
    target.set_type(target.values().dtype());
  } else {
    each(static_cast<DenseTensor&>(to), static_cast<const DenseTensor&>(from));
  }
}

phi::DenseTensorMeta& meta_of(DenseTensor& tensor) {
  return *phi::DenseTensorUtils::GetMutableMeta(&tensor);
}

DenseTensor contiguous_like(const DenseTensor& tensor, phi::DataType dtype) {
  DenseTensor result;
  phi::DenseTensorMeta& meta = meta_of(result) = tensor.meta();
  meta.strides = phi::DenseTensorMeta::calc_strides(meta.dims);
  meta.offset = 0;
  meta.dtype = dtype;
  return result;
}

template <class To, class From>
void convert(DenseTensor& to, const DenseTensor& from) {
  auto* first = static_cast<const From*>(from.data());
  std::transform(first, first + from.numel(), static_cast<To*>(to.data()),
                 [](From value) { return static_cast<To>(value); });
}

}  // namespace

phi::DataType HostMirror::host_type(phi::DataType dtype) const {
  return widen_ && is_half(from_paddle(dtype)) ? phi::DataType::FLOAT32 : dtype;
}

// Between float32 and a half type, in either direction.
DenseTensor HostMirror::converted(const DenseTensor& host, phi::DataType dtype) const {
  if (host.dtype() == dtype) return host;
  DenseTensor result = contiguous_like(host, dtype);
  cpu_.Alloc(&result, dtype);
  if (host.numel() == 0) return result;
  using phi::DataType;
  if (dtype == DataType::FLOAT16) convert<Half, float>(result, host);
  if (dtype == DataType::BFLOAT16) convert<BFloat, float>(result, host);
  if (host.dtype() == DataType::FLOAT16) convert<float, Half>(result, host);
  if (host.dtype() == DataType::BFLOAT16) convert<float, BFloat>(result, host);
  return result;
}

DenseTensor HostMirror::mirror_dense(const DenseTensor& real, bool with_values) {
  DenseTensor host = contiguous_like(real, host_type(real.dtype()));
  if (!real.has_allocation()) return host;
  Tensor device = view_of(real);
  for (const Downloaded& known : downloads_) {
    if (device.holder && known.device.is(device)) {
      host.ResetHolder(known.host.Holder());
      return host;
    }
  }
  // Paddle may free an input of which a gradient needs only the shape, leaving a stub behind.
  bool has_values = real.numel() == 0 || (device.holder && real.Holder()->size() > 0);
  if (!with_values) return host;
  if (!has_values) {
    return {std::make_shared<phi::Allocation>(nullptr, 0, phi::CPUPlace()), host.meta()};
  }
  host = contiguous_like(real, real.dtype());
  download(cpu_.Alloc(&host, real.dtype()), from_paddle(real));
  host = converted(host, host_type(real.dtype()));
  downloads_.push_back({device, host});
  return host;
}

std::unique_ptr<phi::TensorBase> HostMirror::mirror(const phi::TensorBase& real, bool with_values) {
  std::unique_ptr<phi::TensorBase> host = make_like(real);
  transfer(*host, real,
           [&](DenseTensor& to, const DenseTensor& from) { to = mirror_dense(from, with_values); });
  return host;
}

const phi::TensorBase* HostMirror::input(const phi::TensorBase* tensor) {
  if (!tensor) return nullptr;
  return inputs_.emplace_back(Mirrored{tensor, mirror(*tensor, true)}).host.get();
}

phi::TensorBase* HostMirror::output(phi::TensorBase* tensor) {
  if (!tensor) return nullptr;
  auto same = std::find_if(inputs_.begin(), inputs_.end(),
                           [&](const Mirrored& input) { return input.real == tensor; });
  phi::TensorBase* host =
      same != inputs_.end() ? same->host.get() : fresh_.emplace_back(mirror(*tensor, false)).get();
  outputs_.emplace_back(tensor, host);
  return host;
}

void HostMirror::write_dense(DenseTensor& real, const DenseTensor& host, bool prefers_host) {
  bool narrow =
      widen_ && host.dtype() == phi::DataType::FLOAT32 && real.dtype() != phi::DataType::FLOAT32;
  phi::DataType half =
      is_half(from_paddle(real.dtype())) ? real.dtype() : Call::current().paddle_dtype();
  bool stays_on_host =
      real.initialized() ? real.place().GetType() == phi::AllocationType::CPU : prefers_host;
  Output output(&real);
  output.resize(from_paddle(host.dims()));
  meta_of(real).dtype = narrow ? half : host.dtype();
  meta_of(real).layout = host.layout();
  meta_of(real).legacy_lod = host.lod();
  // An XShape output has a shape and no data.
  if (!host.has_allocation() || (!host.initialized() && host.numel() != 0)) return;
  Tensor values = view_of(converted(host, real.dtype()));
  if (stays_on_host) {
    download(output.alloc_on_host().address(), values);
  } else {
    copy(output.alloc(), values);
  }
}

void HostMirror::write_back() {
  for (auto [real, host] : outputs_) {
    // Paddle's autograd adds rows with CPU code wherever they are, and loses a sum of COO tensors
    // that are on a custom device.
    bool prefers_host = (as<phi::SelectedRows>(*real) || as<phi::SparseCooTensor>(*real)) &&
                        Call::current().is_gradient();
    // InferMeta gives a sparse tensor its dtype, but leaves that of its values float32.
    phi::DataType declared = real->dtype();
    transfer(*real, *host, [&](DenseTensor& to, const DenseTensor& from) {
      if (is_half(from_paddle(declared)) && !to.has_allocation()) meta_of(to).dtype = declared;
      write_dense(to, from, prefers_host);
    });
  }
}

}  // namespace npu
