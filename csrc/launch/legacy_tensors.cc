#include "launch/legacy_tensors.h"

#include "launch/call.h"
#include "launch/dense.h"
#include "paddle/phi/core/tensor_array.h"
#include "paddle/phi/core/tensor_utils.h"

namespace npu {

Lod lod_of_input(int index) {
  auto* tensor = static_cast<const phi::TensorBase*>(Call::current().raw(index).data);
  return tensor ? static_cast<const phi::DenseTensor*>(tensor)->lod() : Lod();
}

std::vector<Lod> lods_of_inputs(int index) {
  const Raw& list = Call::current().raw(index);
  std::vector<Lod> lods;
  for (size_t i = 0; i < list.count; ++i) {
    lods.push_back(static_cast<const phi::DenseTensor* const*>(list.data)[i]->lod());
  }
  return lods;
}

void set_lod(const Output& out, const Lod& lod) {
  if (out) phi::DenseTensorUtils::GetMutableMeta(out.paddle_tensor())->legacy_lod = lod;
}

int64_t length_of(const phi::TensorBase& array) {
  return static_cast<const phi::TensorArray&>(array).size();
}

Item item_of(const phi::TensorBase& array, int64_t index) {
  require(index >= 0 && index < length_of(array), "index ", index,
          " is out of range for an array of length ", length_of(array));
  const phi::DenseTensor& item = static_cast<const phi::TensorArray&>(array)[index];
  return {from_paddle(item), item.lod()};
}

std::vector<Item> items_of(const phi::TensorBase& array) {
  std::vector<Item> items;
  for (int64_t i = 0; i < length_of(array); ++i) items.push_back(item_of(array, i));
  return items;
}

void set_item(phi::TensorBase* array, int64_t index, const Item& item) {
  require(index >= 0, "index ", index, " is out of range for an array");
  phi::DenseTensor fresh;
  Output out(&fresh);
  if (item.values) out.resize(item.values.shape).retype(item.values.dtype).assign(item.values);
  set_lod(out, item.lod);
  auto& items = static_cast<phi::TensorArray&>(*array);
  if (index >= length_of(items)) items.resize(index + 1);
  items[index] = std::move(fresh);
}

void set_items(phi::TensorBase* array, const std::vector<Item>& items) {
  if (!array) return;
  static_cast<phi::TensorArray&>(*array).clear();
  for (size_t i = 0; i < items.size(); ++i) set_item(array, i, items[i]);
}

}  // namespace npu
