// Convolution and its gradients. A transposed convolution is the gradient of a plain one.
#include "emulator/engine/convolution/convolution.h"

#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

using convolution::Geometry;
using convolution::Target;

struct Attributes {
  const Ints& strides;
  const Ints& padding;
  const Ints& dilations;
  bool transposed;
  const Ints& output_padding;
  int64_t groups;
  int64_t cube_math_type;
};

void check_range(const char* name, int64_t value, int64_t low, int64_t high) {
  require(value >= low && value <= high, name, " is ", value, ", outside ", low, " to ", high);
}

// The limits of Atlas A2 along one axis. Some do not hold for the depth of a volume.
void check_limits(const Geometry& g, int axis, int64_t rank, bool transposed, bool backward) {
  constexpr int64_t kMost = 255, kAny = INT32_MAX;
  bool depth = axis == 0, volume = rank == 3;
  int64_t most_kernel = transposed || backward ? kMost : volume ? 511 : kAny;
  check_range("a kernel extent", g.kernel[axis], 1, depth ? kAny : most_kernel);
  check_range("a stride", g.strides[axis], 1, volume && !depth ? 63 : kAny);
  check_range("a dilation", g.dilations[axis], 1, kMost);
  check_range("a padding", g.padding[axis], 0, depth ? kAny : kMost);
  if (transposed && !depth) {
    int64_t margin = (g.kernel[axis] - 1) * g.dilations[axis] - g.padding[axis];
    check_range("the kernel's reach less the padding", margin, volume ? 0 : -kAny, kMost);
  }
}

Geometry check_convolution(const Tensor& input, const Tensor& weight, const Tensor& output,
                           const Attributes& given, bool backward) {
  check_same_dtype(input, weight, output);
  require(given.cube_math_type == 0, "only cubeMathType 0 is emulated");
  require(input.rank() >= 3 && input.rank() <= 5, "the input must have 3 to 5 axes");
  require(weight.rank() == input.rank() && output.rank() == input.rank(), "the ranks differ");
  int64_t rank = input.rank() - 2;
  bool uneven = rank == 2 && given.padding.size() == 4 && !given.transposed;
  require(given.strides.size() == rank && given.dilations.size() == rank &&
              (given.padding.size() == rank || uneven) &&
              (given.output_padding.size() == rank || !(given.transposed || backward)),
          "the attributes must have an item for each spatial axis");
  for (int64_t extent : input.shape + weight.shape) check_range("an extent", extent, 1, 1000000);
  check_range("groups", given.groups, 1, 65535);
  require(weight.size(0) % given.groups == 0, "the groups do not divide the weight's first axis");

  const Tensor &x = given.transposed ? output : input, &y = given.transposed ? input : output;
  constexpr convolution::Triple kOnes = {1, 1, 1};
  Geometry g = {x.size(0),      given.groups,
                weight.size(1), weight.size(0) / given.groups,
                kOnes,          kOnes,
                kOnes,          kOnes,
                kOnes,          {}};
  Ints x_shape = {g.batch, g.groups * g.inputs}, y_shape = {g.batch, weight.size(0)};
  for (int64_t i = 0; i < rank; ++i) {
    int axis = 3 - rank + i;
    g.image[axis] = x.shape[i + 2];
    g.result[axis] = y.shape[i + 2];
    g.kernel[axis] = weight.shape[i + 2];
    g.dilations[axis] = given.dilations[i];
    g.padding[axis] = given.padding[uneven ? 2 * i : i];
    int64_t stride = g.strides[axis] = given.strides[i];
    int64_t after = given.padding[uneven ? 2 * i + 1 : i];
    check_limits(g, axis, rank, given.transposed, backward);
    if (uneven) check_range("a padding", after, 0, 255);

    int64_t reach = (g.kernel[axis] - 1) * g.dilations[axis] + 1 - g.padding[axis] - after;
    if (given.transposed) {
      int64_t bound = backward ? stride : std::max(stride, g.dilations[axis]);
      check_range("an output padding", given.output_padding[i], 0, bound - 1);
      x_shape.push_back((g.result[axis] - 1) * stride + reach + given.output_padding[i]);
      y_shape.push_back(g.result[axis]);
    } else {
      if (backward) check_range("an output padding", given.output_padding[i], 0, 0);
      require(g.image[axis] >= reach, "the kernel is larger than the padded input");
      x_shape.push_back(g.image[axis]);
      y_shape.push_back((g.image[axis] - reach) / stride + 1);
    }
  }
  check_shape(x, x_shape);
  check_shape(y, y_shape);
  return g;
}

// Writes the tensor that `target` names.
void convolve(const Geometry& geometry, Target target, const Tensor& x, const Tensor& w,
              const Tensor& y) {
  ScratchScope temporaries;
  Written<float> result(target == Target::X ? x : target == Target::W ? w : y);
  auto array = [&](Target role, const Tensor& tensor) {
    return role == target ? result.data() : dense(tensor, DType::Float32).data<float>();
  };
  convolution::solve(
      {geometry, target, array(Target::X, x), array(Target::W, w), array(Target::Y, y)});
}

}  // namespace

Work Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, const Ints& strides,
                 const Ints& padding, const Ints& dilations, bool transposed,
                 const Ints& output_padding, int64_t groups, const Tensor& output,
                 int64_t cube_math_type) {
  Geometry geometry = check_convolution(
      input, weight, output,
      {strides, padding, dilations, transposed, output_padding, groups, cube_math_type}, false);
  check_same_dtype(input, bias);
  if (bias) check_shape(bias, {output.size(1)});
  return [=] {
    Written<float> staged(output);
    const Tensor& result = staged.tensor();
    transposed ? convolve(geometry, Target::X, result, weight, input)
               : convolve(geometry, Target::Y, input, weight, result);
    if (!bias) return;
    Tensor column = bias.view(Ints::filled(result.rank() - 1, 1).with(0, -1));
    map<kFloat>(result, [](float y, float b) { return y + b; }, result, column)();
  };
}

Work ConvolutionBackward(const Tensor& grad_output, const Tensor& input, const Tensor& weight,
                         const Ints&, const Ints& strides, const Ints& padding,
                         const Ints& dilations, bool transposed, const Ints& output_padding,
                         int64_t groups, const Ints& mask, int64_t cube_math_type,
                         const Tensor& grad_input, const Tensor& grad_weight,
                         const Tensor& grad_bias) {
  Geometry geometry = check_convolution(
      input, weight, grad_output,
      {strides, padding, dilations, transposed, output_padding, groups, cube_math_type}, true);
  require(mask.size() == 3, "outputMask must have 3 items");
  check_same_dtype(input, grad_input, grad_weight, grad_bias);
  check_same_shape(input, grad_input);
  check_same_shape(weight, grad_weight);
  check_shape(grad_bias, {grad_output.size(1)});
  return [=] {
    Tensor dy = dense(grad_output, DType::Float32);
    if (mask[0]) {
      transposed ? convolve(geometry, Target::Y, dy, weight, grad_input)
                 : convolve(geometry, Target::X, grad_input, weight, dy);
    }
    if (mask[1]) {
      convolve(geometry, Target::W, transposed ? dy : input, grad_weight, transposed ? input : dy);
    }
    if (mask[2]) {
      Written<Accumulator<float>> totals(grad_bias);
      reduce<float>(
          dy, Ints{0} + Ints::range(2, dy.rank()), totals.data(), Accumulator<float>(0),
          [](float x) { return x; }, std::plus<>());
    }
  };
}

}  // namespace emu::ops
