#include "launch/untyped_outputs.h"

#include <string_view>
#include <unordered_set>

#include "paddle/phi/core/kernel_context.h"
#include "paddle/phi/core/tensor_utils.h"

namespace npu {
namespace {

// Their outputs have the kernel's dtype in every graph.
bool is_untyped(std::string_view kernel) {
  static const auto& kernels =
      *new std::unordered_set<std::string_view>{"add",
                                                "subtract",
                                                "multiply",
                                                "divide",
                                                "maximum",
                                                "minimum",
                                                "remainder",
                                                "floor_divide",
                                                "elementwise_pow",
                                                "mish",
                                                "mish_grad",
                                                "dropout_grad",
                                                "pad_grad",
                                                "repeat_interleave",
                                                "repeat_interleave_grad",
                                                "repeat_interleave_with_tensor_index",
                                                "repeat_interleave_with_tensor_index_grad",
                                                "reshape_with_xshape",
                                                "slice",
                                                "slice_grad",
                                                "tile_grad",
                                                "where_grad",
                                                "argsort_grad",
                                                "hsigmoid_loss_grad"};
  return kernels.count(kernel);
}

}  // namespace

void type_outputs(const Pair& pair, phi::KernelContext& context) {
  for (size_t i = 0; i < context.OutputsSize(); ++i) {
    phi::TensorBase* out = context.MutableOutputAt(i);
    if (!out || !phi::DenseTensor::classof(out) || out->dtype() == pair.dtype) continue;
    if (!is_untyped(pair.kernel)) return;
    phi::DenseTensorUtils::GetMutableMeta(static_cast<phi::DenseTensor*>(out))->dtype = pair.dtype;
  }
}

}  // namespace npu
