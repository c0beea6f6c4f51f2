// An image's windows as columns, and the sum that puts them back.
#include "emulator/engine/convolution/convolution.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

using namespace convolution;

Geometry check_windows(const Tensor& image, const Ints& kernel, const Ints& dilation,
                       const Ints& padding, const Ints& strides, const Tensor& columns) {
  check_same_dtype(image, columns);
  require(image.rank() == 3 || image.rank() == 4, "the image must have 3 or 4 axes");
  require(image.shape.slice(-3).product() > 0, "only the batch may be empty");
  require(kernel.size() == 2 && dilation.size() == 2 && padding.size() == 2 && strides.size() == 2,
          "each attribute must have 2 items");
  Geometry g = {};
  g.image[0] = g.result[0] = g.kernel[0] = g.strides[0] = g.dilations[0] = 1;
  for (int i = 0; i < 2; ++i) {
    require(kernel[i] > 0 && dilation[i] > 0 && strides[i] > 0 && padding[i] >= 0,
            "an attribute is out of range");
    int64_t room = image.size(i - 2) + 2 * padding[i] - (kernel[i] - 1) * dilation[i] - 1;
    require(room >= 0, "the kernel is larger than the padded image");
    g.image[i + 1] = image.size(i - 2);
    g.result[i + 1] = room / strides[i] + 1;
    g.kernel[i + 1] = kernel[i];
    g.strides[i + 1] = strides[i];
    g.dilations[i + 1] = dilation[i];
    g.padding[i + 1] = padding[i];
  }
  check_shape(columns,
              image.shape.slice(0, -3) + Ints{image.size(-3) * volume(g.kernel), volume(g.result)});
  return g;
}

template <bool kFolds>
Work move_windows(const Geometry& g, const Tensor& from, const Tensor& to) {
  return [=] {
    int64_t width = volume(g.result), block = volume(g.kernel) * width, plane = volume(g.image);
    int64_t from_size = kFolds ? block : plane, to_size = kFolds ? plane : block;
    std::vector<Run> runs = runs_of(g, 0, g.result[1]);
    const float* source = read<float>(from);
    Written<float> target(to);
    parallel_for(to.numel() / to_size, block, [&](int64_t begin, int64_t end) {
      for (int64_t channel = begin; channel < end; ++channel) {
        const float* in = source + channel * from_size;
        float* out = target.data() + channel * to_size;
        std::fill_n(out, to_size, 0.f);
        vectorized([=, &runs, stride = g.strides[2]] {
          for (Run run : runs) {
            int64_t column = run.tap * width + run.result;
            for (int64_t i = 0; i < run.count; ++i) {
              if (kFolds) out[run.image + i * stride] += in[column + i];
              if (!kFolds) out[column + i] = in[run.image + i * stride];
            }
          }
        });
      }
    });
  };
}

}  // namespace

Work Im2col(const Tensor& self, const Ints& kernel, const Ints& dilation, const Ints& padding,
            const Ints& strides, const Tensor& out) {
  return move_windows<false>(check_windows(self, kernel, dilation, padding, strides, out), self,
                             out);
}

Work Im2colBackward(const Tensor& columns, const Ints& size, const Ints& kernel,
                    const Ints& dilation, const Ints& padding, const Ints& strides,
                    const Tensor& out) {
  require(size == out.shape.slice(-2), "inputSize is not the size of the result");
  return move_windows<true>(check_windows(out, kernel, dilation, padding, strides, columns),
                            columns, out);
}

}  // namespace emu::ops
