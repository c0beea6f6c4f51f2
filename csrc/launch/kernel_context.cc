#include "launch/kernel_context.h"

#include <forward_list>

#include "launch/group_context.h"
#include "launch/thunks.h"
#include "launch/untyped_outputs.h"
#include "paddle/phi/core/kernel_context.h"

namespace npu {
namespace {

// Calls `visit` with a null pointer to the C++ type of an attribute slot.
template <class Visit>
void with_attribute_type(Slot slot, Visit visit) {
  switch (slot) {
    case Slot::Bool: return visit(static_cast<bool*>(nullptr));
    case Slot::Int: return visit(static_cast<int*>(nullptr));
    case Slot::Long: return visit(static_cast<int64_t*>(nullptr));
    case Slot::Float: return visit(static_cast<float*>(nullptr));
    case Slot::Double: return visit(static_cast<double*>(nullptr));
    case Slot::DataType: return visit(static_cast<phi::DataType*>(nullptr));
    case Slot::String: return visit(static_cast<std::string*>(nullptr));
    case Slot::Scalar: return visit(static_cast<phi::Scalar*>(nullptr));
    case Slot::IntArray: return visit(static_cast<phi::IntArray*>(nullptr));
    case Slot::Bools: return visit(static_cast<std::vector<bool>*>(nullptr));
    case Slot::Ints: return visit(static_cast<std::vector<int>*>(nullptr));
    case Slot::Longs: return visit(static_cast<std::vector<int64_t>*>(nullptr));
    case Slot::Floats: return visit(static_cast<std::vector<float>*>(nullptr));
    case Slot::Doubles: return visit(static_cast<std::vector<double>*>(nullptr));
    case Slot::Strings: return visit(static_cast<std::vector<std::string>*>(nullptr));
    default: return visit(static_cast<std::vector<phi::Scalar>*>(nullptr));
  }
}

// Holds what a KernelContext does not store in the form that eager mode passes.
class Unpacker {
 public:
  explicit Unpacker(phi::KernelContext& context) : context_(context) {}

  Raw next(Slot slot) {
    if (is_input(slot)) {
      return tensors(slot, context_.InputRangeAt(inputs_++),
                     [&](int i) { return context_.MutableInputAt(i); });
    }
    if (is_output(slot)) {
      return tensors(slot, context_.OutputRangeAt(outputs_++),
                     [&](int i) { return context_.MutableOutputAt(i); });
    }
    return {attribute(slot, attributes_++), 1};
  }

 private:
  template <class At>
  Raw tensors(Slot slot, std::pair<int, int> range, At at) {
    if (!is_list(slot)) return {at(range.first), 1};
    auto& list = lists_.emplace_front();
    for (int i = range.first; i < range.second; ++i) list.push_back(at(i));
    bool absent = std::none_of(list.begin(), list.end(), [](auto* tensor) { return tensor; });
    return absent ? Raw{nullptr, 0} : Raw{list.data(), list.size()};
  }

  // A Scalar or an IntArray may arrive as tensors.
  const void* attribute(Slot slot, int index) {
    const phi::Attribute& stored = context_.AttrAt(index);
    if (const auto* tensor = paddle::get_if<phi::TensorRef>(&stored)) {
      if (slot == Slot::Scalar) return &scalars_.emplace_front(*tensor->Get());
      return &arrays_.emplace_front(*tensor->Get());
    }
    if (const auto* parts = paddle::get_if<std::vector<phi::TensorRef>>(&stored)) {
      return &arrays_.emplace_front(*parts);
    }
    const void* value = nullptr;
    with_attribute_type(slot, [&](auto* type) {
      value = &context_.AttrAt<std::remove_pointer_t<decltype(type)>>(index);
    });
    return value;
  }

  phi::KernelContext& context_;
  int inputs_ = 0, attributes_ = 0, outputs_ = 0;
  std::forward_list<std::vector<const phi::TensorBase*>> lists_;
  std::forward_list<phi::Scalar> scalars_;
  std::forward_list<phi::IntArray> arrays_;
};

}  // namespace

void dispatch(int index, phi::KernelContext& context) {
  type_outputs(kPairs[index], context);
  Unpacker unpacker(context);
  std::vector<Raw> arguments;
  for (const Slot* slot = kPairs[index].slots; *slot != Slot::End; ++slot) {
    arguments.push_back(unpacker.next(*slot));
  }
  const auto& device = context.GetDeviceContext<phi::DeviceContext>();
  complete_group_context(device);
  dispatch(index, device, arguments.data());
}

void append_attribute(phi::KernelContext& context, Slot slot, const Raw& value) {
  with_attribute_type(slot, [&](auto* type) {
    context.EmplaceBackAttr(*static_cast<const std::remove_pointer_t<decltype(type)>*>(value.data));
  });
}

}  // namespace npu
