// Kernels that change how tensors are stored or described, and not their values.
#include "launch/kernel.h"
#include "launch/legacy_tensors.h"

namespace npu {
namespace {

// What fleet assumes of npu when it finds tensors in a fused buffer.
constexpr int64_t kFusedAlignment = 256;

// The outputs, which are usually the inputs themselves, become views of one buffer.
void coalesce_tensor(const Tensors& inputs, DType dtype, bool copy_data, bool set_constant,
                     bool persist_output, double constant, bool use_align, int64_t alignment,
                     int64_t item_size, const Ints& all_shapes, const Ints& ranks,
                     const Outputs& outputs, Output fused) {
  require(inputs.size() == outputs.size(), "each input needs an output");
  if (item_size <= 0) item_size = size_of(dtype);
  alignment = !use_align ? 1 : alignment > 0 ? alignment : kFusedAlignment;
  std::vector<Ints> shapes;
  Ints starts = {0};
  for (int64_t i = 0, axis = 0; i < int64_t(inputs.size()); ++i) {
    // An input that has no memory yet has its shape in the attributes.
    int64_t rank = i < ranks.size() ? ranks[i] : 0;
    shapes.push_back(inputs[i] || !rank ? inputs[i].shape : all_shapes.slice(axis, axis + rank));
    axis += rank;
    int64_t bytes = (shapes[i].product() * item_size + alignment - 1) / alignment * alignment;
    starts.push_back(starts.back() + bytes / item_size);
  }
  Tensor buffer = fused.resize({starts.back()}).retype(dtype).alloc();
  bool copies = copy_data || (persist_output && !set_constant);
  if (set_constant && !copy_data) fill(buffer, constant);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor part = buffer.narrow(0, starts[i], shapes[i].product()).view(shapes[i]);
    if (copies && inputs[i] && !part.is(inputs[i])) copy(part, inputs[i]);
    outputs[i].share(part);
  }
}

// The offsets are those of y, or y's values, or the attribute.
void lod_reset(const Tensor& x, const Tensor& y, const Ints& target, bool append, Output out) {
  Lod lod = lod_of_input(1);
  if (lod.empty()) {
    Ints offsets = y ? download_ints(y) : target;
    require(offsets.size() > 1 && offsets[0] == 0 && std::is_sorted(offsets.begin(), offsets.end()),
            "the offsets must ascend from 0, unlike ", offsets);
    if (append) lod = lod_of_input(0);
    lod.emplace_back(offsets.begin(), offsets.end());
  }
  require(!lod.back().empty() && int64_t(lod.back().back()) == x.size(0),
          "the offsets must end at the number of rows");
  out.resize(x.shape).assign(x);
  set_lod(out, lod);
}

void lod_reset_grad(const Tensor&, const Tensor& dout, const Ints&, bool, Output dx) {
  dx.assign(dout);
}

void trans_layout_grad(const Tensor&, const Tensor& dout, const Ints& order, Output dx) {
  Ints inverse = order;
  for (int64_t i = 0; i < order.size(); ++i) inverse[wrap_axis(order[i], order.size())] = i;
  dx.assign(dout.permute(inverse));
}

void allocate(const Ints& shape, DType, Output out) { out.resize(shape).alloc(); }

void numel(const Tensor& x, Output out) { fill(out.alloc(), x.numel()); }

}  // namespace

NPU_KERNEL(coalesce_tensor, coalesce_tensor, kAllTypes);
NPU_KERNEL(lod_reset, lod_reset, kAllTypes).host_inputs({1});
NPU_KERNEL(lod_reset_grad, lod_reset_grad, kAllFloats);
NPU_KERNEL(trans_layout_grad, trans_layout_grad, kAllFloats | kComplexes);
// Paddle has its own kernels for the other dtypes.
NPU_KERNEL(empty, allocate, kComplexes);
NPU_KERNEL(numel, numel, DType::Int8);

}  // namespace npu
