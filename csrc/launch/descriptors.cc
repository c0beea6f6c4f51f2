#include "launch/descriptors.h"

#include "paddle/phi/core/allocator.h"
#include "runtime/status.h"

namespace npu {
namespace {

using Handle = std::unique_ptr<const void, void (*)(const void*)>;

// Wraps what aclCreate<Type> returned; a failure to destroy it is raised by the next call.
#define OWN(Type, ...)                                                                \
  own("aclCreate" #Type, CANN(aclCreate##Type)(__VA_ARGS__), [](const void* handle) { \
    try {                                                                             \
      CANN_CALL(aclDestroy##Type, static_cast<const acl##Type*>(handle));             \
    } catch (...) {                                                                   \
      defer_current_exception();                                                      \
    }                                                                                 \
  })

Handle own(const char* call, const void* handle, void (*destroy)(const void*)) {
  if (!handle) raise_status(ACLNN_ERR_INNER, call);
  return Handle(handle, destroy);
}

Handle absent() { return Handle(nullptr, nullptr); }

aclFormat format_for(const Param& param, int64_t rank) {
  aclFormat by_rank = rank == 2   ? ACL_FORMAT_NC
                      : rank == 3 ? ACL_FORMAT_NCL
                      : rank == 4 ? ACL_FORMAT_NCHW
                      : rank == 5 ? ACL_FORMAT_NCDHW
                                  : ACL_FORMAT_ND;
  if (param.takes(by_rank) && (rank > 2 || !param.takes(ACL_FORMAT_ND))) return by_rank;
  return ACL_FORMAT_ND;
}

// CANN copies a view with its fast slicing kernels only if the storage holds the whole last row.
int64_t storage_size(const Tensor& x) {
  int64_t covered = x.offset + x.span();
  if (!x.holder || x.is_contiguous()) return covered;
  int64_t row = std::max<int64_t>(*std::max_element(x.strides.begin(), x.strides.end()), 1);
  int64_t bytes = static_cast<char*>(x.holder->ptr()) + x.holder->size() - x.base;
  return std::max(covered, std::min((covered + row - 1) / row * row, bytes / size_of(x.dtype)));
}

// The storage is one axis, as torch_npu passes it.
Handle describe_tensor(const Operand& operand) {
  const Tensor& x = *operand.passed;
  int64_t storage = storage_size(x);
  return OWN(Tensor, x.shape.data(), x.rank(), aclDataType(x.dtype), x.strides.data(), x.offset,
             format_for(*operand.param, x.rank()), &storage, 1, x.base);
}

template <class T>
Handle scalar_of(T value, aclDataType dtype) {
  return OWN(Scalar, &value, dtype);
}

// The widest type of the scalar's own kind that the API takes, or else of the next kind.
Handle describe_scalar(const Param& param, const Scalar& value) {
  Kind kind = kind_of(value.dtype());
  auto fits = [&](DType dtype) { return kind <= kind_of(dtype) && param.dtypes.has(dtype); };
  if (fits(DType::Bool)) return scalar_of(value.integer() != 0, ACL_BOOL);
  if (fits(DType::Int64)) return scalar_of(value.integer(), ACL_INT64);
  if (fits(DType::Int32) && value.integer() == int32_t(value.integer())) {
    return scalar_of(int32_t(value.integer()), ACL_INT32);
  }
  if (fits(DType::Float64)) return scalar_of(value.real(), ACL_DOUBLE);
  if (kind < Kind::Complex) return scalar_of(float(value.real()), ACL_FLOAT);
  double parts[] = {value.real(), value.imag()};
  return OWN(Scalar, parts, ACL_COMPLEX128);
}

// A list takes over its elements.
template <class Element, class Create>
Handle list_of(std::vector<Handle> elements, Create create) {
  std::vector<const Element*> pointers;
  for (const Handle& handle : elements)
    pointers.push_back(static_cast<const Element*>(handle.get()));
  Handle list = create(pointers);
  for (Handle& handle : elements) handle.release();
  return list;
}

}  // namespace

Descriptors::Descriptors(const Api& api, const Argument* arguments, const Operands& operands) {
  const Operand* next = operands.list().data();
  const Operand* end = next + operands.list().size();
  for (int i = 0; i < api.count; ++i) {
    if (api.params[i].type == ParamType::Value) {
      values_.push_back(arguments[i].value);
    } else {
      handles_.push_back(describe(api.params[i], arguments[i], next, end));
      values_.push_back({handles_.back().get()});
    }
  }
}

// An empty list or array is passed as null where the parameter is optional.
Handle Descriptors::describe(const Param& param, const Argument& argument, const Operand*& next,
                             const Operand* end) {
  auto has_operand = [&] { return next != end && next->param == &param; };
  std::vector<Handle> elements;
  switch (param.type) {
    case ParamType::Tensor: return has_operand() ? describe_tensor(*next++) : absent();
    case ParamType::TensorList:
      while (has_operand()) elements.push_back(describe_tensor(*next++));
      if (elements.empty() && param.optional) return absent();
      return list_of<aclTensor>(std::move(elements), [](const auto& items) {
        return OWN(TensorList, items.data(), items.size());
      });
    case ParamType::Scalar: {
      const Scalar& value = argument.object<Scalar>();
      return value.defined() ? describe_scalar(param, value) : absent();
    }
    case ParamType::ScalarList:
      for (const Scalar& value : argument.object<std::vector<Scalar>>()) {
        elements.push_back(describe_scalar(param, value));
      }
      return list_of<aclScalar>(std::move(elements), [](const auto& items) {
        return OWN(ScalarList, items.data(), items.size());
      });
    case ParamType::FloatArray: {
      const auto& values = argument.object<std::vector<double>>();
      if (values.empty() && param.optional) return absent();
      std::vector<float> floats(values.begin(), values.end());
      return OWN(FloatArray, floats.data(), floats.size());
    }
    case ParamType::BoolArray: {
      const Ints& values = argument.object<Ints>();
      auto flags = std::make_unique<bool[]>(values.size());
      std::copy(values.begin(), values.end(), flags.get());
      return OWN(BoolArray, flags.get(), values.size());
    }
    default: {
      const Ints& values = argument.object<Ints>();
      if (values.empty() && param.optional) return absent();
      return OWN(IntArray, values.data(), values.size());
    }
  }
}

}  // namespace npu
