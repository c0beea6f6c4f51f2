// Presents each CustomOp through Paddle's interface for custom operators.
#include "custom_ops/custom_op.h"
#include "launch/dense.h"
#include "launch/registry.h"
#include "paddle/phi/api/ext/op_meta_info.h"
#include "paddle/phi/backends/context_pool.h"
#include "runtime/export.h"
#include "runtime/status.h"

namespace npu {
namespace {

using Shapes = std::vector<std::vector<int64_t>>;
using DataTypes = std::vector<phi::DataType>;
using Attributes = std::vector<paddle::any>;

// For each of a gradient's outputs, the item of the input that it is named after.
template <class Item>
std::vector<Item> of_namesakes(const CustomOp& op, const std::vector<Item>& inputs) {
  std::vector<Item> items;
  for (const std::string& output : op.outputs) {
    auto input = std::find(op.inputs.begin(), op.inputs.end(), output.substr(0, output.find('@')));
    items.push_back(inputs[input - op.inputs.begin()]);
  }
  return items;
}

Shapes output_shapes(const CustomOp& op, const Shapes& inputs) try {
  if (!op.shapes) return of_namesakes(op, inputs);
  std::vector<Ints> given;
  for (const auto& shape : inputs) given.emplace_back(shape.begin(), shape.end());
  Shapes shapes;
  for (const Ints& shape : op.shapes(given)) shapes.emplace_back(shape.begin(), shape.end());
  return shapes;
} catch (...) {
  rethrow_for_paddle(op.name);
}

DataTypes output_dtypes(const CustomOp& op, const DataTypes& inputs) {
  if (!op.shapes) return of_namesakes(op, inputs);
  DataTypes dtypes;
  for (DType dtype : op.dtypes)
    dtypes.push_back(dtype == DType::Undefined ? inputs[0] : to_paddle(dtype));
  return dtypes;
}

std::pair<Slot, const void*> attribute(const paddle::any& value) {
  if (auto* flag = paddle::any_cast<bool>(&value)) return {Slot::Bool, flag};
  if (auto* number = paddle::any_cast<float>(&value)) return {Slot::Float, number};
  auto* list = paddle::any_cast<std::vector<int64_t>>(&value);
  require(list, "an attribute is not a bool, a float or a list of integers");
  return {Slot::Longs, list};
}

const phi::DenseTensor* dense_or_null(const paddle::Tensor& x) {
  return x.defined() && x.is_dense_tensor() && x.has_allocation()
             ? static_cast<const phi::DenseTensor*>(x.impl().get())
             : nullptr;
}

void run(const CustomOp& op, paddle::CustomOpKernelContext& context) {
  std::vector<Slot> slots;
  std::vector<Raw> arguments;
  auto add = [&](Slot slot, const void* data) {
    slots.push_back(slot), arguments.push_back({data, 1});
  };

  Shapes shapes;
  DataTypes dtypes;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const phi::DenseTensor* x = dense_or_null(context.InputAt(i));
    PADDLE_ENFORCE(
        x || op.inputs[i].find(paddle::kOptionalSuffix) != std::string::npos,
        common::errors::InvalidArgument("%s needs a dense tensor as %s", op.name, op.inputs[i]));
    add(Slot::OptionalTensor, x);
    shapes.push_back(x ? common::vectorize(x->dims()) : std::vector<int64_t>());
    dtypes.push_back(x ? x->dtype() : phi::DataType::UNDEFINED);
  }
  const paddle::Tensor& first = context.InputAt(0);
  PADDLE_ENFORCE(
      first.is_custom_device() && kFloats.has(from_paddle(first.dtype())),
      common::errors::InvalidArgument("%s needs float32, float16 or bfloat16 on npu, not %s on %s",
                                      op.name, first.dtype(), first.place()));
  for (size_t i = 0; i < op.attributes.size(); ++i) std::apply(add, attribute(context.Attrs()[i]));

  shapes = output_shapes(op, shapes), dtypes = output_dtypes(op, dtypes);
  std::vector<paddle::Tensor> outputs;
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    auto output = std::make_shared<phi::DenseTensor>();
    Output(output.get())
        .retype(from_paddle(dtypes[i]))
        .resize({shapes[i].begin(), shapes[i].end()});
    add(Slot::Output, output.get());
    outputs.emplace_back(output);
  }
  slots.push_back(Slot::End);

  const NativeKernel kernel{op.run, kFloats};
  run_kernel(op.name, first.dtype(), *phi::DeviceContextPool::Instance().Get(first.place()),
             slots.data(), arguments.data(), &kernel);
  const auto& targets = *context.AllMutablePlainOutput();
  for (size_t i = 0; i < outputs.size(); ++i) paddle::AssignTensorImpl(outputs[i], targets[i]);
}

// Paddle takes plain function pointers, so each op needs functions of its own.
template <const CustomOp& op>
void define(const char* name, size_t order) {
  paddle::OpMetaInfoBuilder builder(name, order);
  builder.Inputs(CustomOp::Names(op.inputs))
      .Attrs(CustomOp::Names(op.attributes))
      .Outputs(CustomOp::Names(op.outputs))
      .SetKernelFn([](paddle::CustomOpKernelContext* context) { run(op, *context); });
  if (!op.shapes) return;
  builder
      .SetInferShapeFn([](const Shapes& inputs, const std::vector<Shapes>&, const Attributes&) {
        return output_shapes(op, inputs);
      })
      .SetInferDtypeFn([](const DataTypes& inputs, const std::vector<DataTypes>&,
                          const Attributes&) { return output_dtypes(op, inputs); });
}

// An op of the same name that the user has loaded stays.
template <const CustomOp& op, const CustomOp& gradient>
void define() {
  if (paddle::OpMetaInfoMap::Instance().GetMap().count(op.name)) return;
  define<op>(op.name, 0);
  define<gradient>(op.name, 1);
}

}  // namespace

NPU_EXPORT void npu_register_custom_ops() {
  define<kRmsNorm, kRmsNormGrad>();
  define<kRope, kRopeGrad>();
  define<kFlashAttention, kFlashAttentionGrad>();
}

}  // namespace npu
