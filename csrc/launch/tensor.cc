#include "launch/tensor.h"

#include <cstring>

#include "generated/aclnn.h"
#include "launch/call.h"
#include "runtime/transfer.h"

namespace npu {
namespace {

constexpr int64_t kMaxRank = 8;

Tensor on_device(const Tensor& x) {
  if (!x.on_host) return x;
  Tensor result = upload(x.address(), {x.span()}, x.dtype);
  result.shape = x.shape;
  result.strides = x.strides;
  return result;
}

// Calls `each` for every index along the shortest axis of a tensor of more than kMaxRank axes.
template <class Each>
void split_rank(const Tensor& x, Each each) {
  int64_t axis = std::min_element(x.shape.begin(), x.shape.end()) - x.shape.begin();
  for (int64_t index = 0; index < x.shape[axis]; ++index) each(axis, index);
}

template <class T>
Scalar read_as(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

Scalar decode(const char* bytes, DType dtype) {
  switch (dtype) {
    case DType::Bool: return read_as<bool>(bytes);
    case DType::Int32: return read_as<int32_t>(bytes);
    case DType::Int64: return read_as<int64_t>(bytes);
    case DType::Float32: return read_as<float>(bytes);
    case DType::Float64: return read_as<double>(bytes);
    default:
      return Scalar::complex(decode(bytes, real_type(dtype)).real(),
                             decode(bytes + size_of(dtype) / 2, real_type(dtype)).real());
  }
}

std::vector<Scalar> download_scalars(const Tensor& x) {
  bool narrow = size_of(x.dtype) < 4 && x.dtype != DType::Bool;
  Tensor source = kWideUnsigned.has(x.dtype) ? cast(x, DType::Int64)
                  : narrow ? cast(x, is_half(x.dtype) ? DType::Float32 : DType::Int32)
                           : x;
  std::vector<char> bytes(source.bytes());
  download(bytes.data(), source);
  std::vector<Scalar> values;
  for (size_t at = 0; at < bytes.size(); at += size_of(source.dtype)) {
    values.push_back(decode(&bytes[at], source.dtype));
  }
  return values;
}

}  // namespace

Tensor Tensor::reshape(const Ints& dims) const {
  return can_view(dims) ? view(dims) : clone(*this).view(dims);
}

bool Tensor::overlaps(const Tensor& other) const {
  if (!holder || holder != other.holder) return false;
  auto end = [](const Tensor& t) { return t.base + (t.offset + t.span()) * size_of(t.dtype); };
  return address() < end(other) && other.address() < end(*this);
}

bool Tensor::is(const Tensor& other) const {
  if (address() != other.address() || dtype != other.dtype || numel() != other.numel())
    return false;
  return is_contiguous() ? other.is_contiguous() : shape == other.shape && strides == other.strides;
}

Tensor empty(const Ints& shape, DType dtype) { return Call::current().allocate(shape, dtype); }

Tensor full(const Ints& shape, const Scalar& value, DType dtype) {
  return fill(empty(shape, dtype), value);
}

Tensor fill(const Tensor& to, const Scalar& value) {
  if (to.numel() == 0) return to;
  Tensor flat = to.coalesce();
  make_strides_positive(flat);
  if (flat.rank() > kMaxRank) {
    split_rank(flat, [&](int64_t axis, int64_t index) { fill(flat.select(axis, index), value); });
  } else {
    aclnn::InplaceFillScalar(flat, value.as(to.dtype));
  }
  return to;
}

Tensor copy(const Tensor& to, const Tensor& from) {
  if (to.numel() == 0 || to.is(from)) return to;
  if (std::any_of(to.strides.begin(), to.strides.end(), [](int64_t step) { return step < 0; })) {
    Tensor forwards = to;
    Ints reversed = make_strides_positive(forwards);
    copy(forwards, flip(from.expand(to.shape), reversed));
    return to;
  }
  Call& call = Call::current();
  Tensor source = from.expand(to.shape);
  if (to.dtype == source.dtype && to.is_contiguous() && source.is_contiguous()) {
    if (to.overlaps(source)) source = clone(source);
    call.note_write(to);
    auto transfer = source.on_host ? copy_to_device : copy_on_device;
    transfer(call.device(), call.stream(), to.address(), source.address(), to.bytes());
  } else if (source.on_host) {
    copy(to, on_device(from));
  } else if (to.rank() <= kMaxRank) {
    aclnn::InplaceCopy(to, from);
  } else if (to.is_contiguous() && source.coalesce().rank() <= kMaxRank) {
    copy(to.view(source.coalesce().shape), source.coalesce());
  } else {
    if (to.overlaps(source)) source = clone(source);
    split_rank(to, [&](int64_t axis, int64_t index) {
      copy(to.select(axis, index), source.select(axis, index));
    });
  }
  return to;
}

Tensor clone(const Tensor& x) { return copy(empty_like(x), x); }

Tensor flip(const Tensor& x, const Ints& axes) {
  if (axes.empty()) return clone(x);
  if (x.rank() <= kMaxRank) return aclnn::Flip(x, axes);
  Tensor result = x;
  for (int64_t axis : wrap_axes(axes, x.rank())) {
    Ints around = {x.shape.slice(0, axis).product(), x.shape[axis],
                   x.shape.slice(axis + 1).product()};
    result = aclnn::Flip(result.reshape(around), {1});
  }
  return result.view(x.shape);
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() && !x.on_host ? x : clone(x); }

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype == dtype ? x : copy(empty(x.shape, dtype), x);
}

Tensor writable(const Tensor& x) {
  return x.holder.use_count() == 1 && !x.is_expanded() ? x : clone(x);
}

Ints make_strides_positive(Tensor& x) {
  Ints reversed;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.strides[axis] >= 0) continue;
    if (x.shape[axis] > 1) {
      x.offset += (x.shape[axis] - 1) * x.strides[axis];
      reversed.push_back(axis);
    }
    x.strides[axis] = -x.strides[axis];
  }
  return reversed;
}

Tensor upload(const void* data, const Ints& shape, DType dtype) {
  Call& call = Call::current();
  Tensor result = empty(shape, dtype);
  copy_to_device(call.device(), call.stream(), result.address(), data, result.bytes());
  return result;
}

void download(void* to, const Tensor& from) {
  if (from.numel() == 0) return;
  if (from.on_host && from.is_contiguous()) {
    std::memcpy(to, from.address(), from.bytes());
    return;
  }
  Call& call = Call::current();
  Tensor source = contiguous(from);
  copy_to_host(call.device(), call.stream(), to, source.address(), source.bytes());
}

Ints download_ints(const Tensor& x) {
  Ints values;
  for (const Scalar& value : download_scalars(x)) values.push_back(value.integer());
  return values;
}

std::vector<double> download_reals(const Tensor& x) {
  std::vector<double> values;
  for (const Scalar& value : download_scalars(x)) values.push_back(value.real());
  return values;
}

Scalar item(const Tensor& x) {
  require(x.numel() == 1, "expected one element, not a tensor of shape ", x.shape);
  return download_scalars(x)[0];
}

}  // namespace npu
