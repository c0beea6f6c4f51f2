// What static programs keep beside dense tensors: arrays of them, and their sequence offsets.
#pragma once

#include "launch/output.h"

namespace npu {

// Paddle's levels of detail: for each level, where its sequences start.
using Lod = std::vector<std::vector<size_t>>;

// Of the running kernel's argument `index`, a dense input. Empty if that is absent.
Lod lod_of_input(int index);
// The same for a list of inputs.
std::vector<Lod> lods_of_inputs(int index);
void set_lod(const Output& out, const Lod& lod);

// An item of a phi::TensorArray. The values are absent where nothing has been written, and
// where Paddle has kept only the shape.
struct Item {
  Tensor values;
  Lod lod = {};
};

int64_t length_of(const phi::TensorBase& array);
Item item_of(const phi::TensorBase& array, int64_t index);
std::vector<Item> items_of(const phi::TensorBase& array);

// These give each item memory of its own. A temporary is adopted; anything else is copied.
// set_item lengthens the array as needed.
void set_item(phi::TensorBase* array, int64_t index, const Item& item);
void set_items(phi::TensorBase* array, const std::vector<Item>& items);

}  // namespace npu
