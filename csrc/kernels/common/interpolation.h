// Resizing of images whose channels come first, over one, two or three axes.
#pragma once

#include "kernels/common/windows.h"

namespace npu {

struct Interpolation {
  enum class Filter { Nearest, Linear, Cubic };

  // Result i is taken at ratio * i in the input, or where their centres meet if `centred`.
  struct Axis {
    int64_t inputs;
    int64_t results;
    double scale;  // As the user gave it, or 0.
    double ratio;
  };

  void forward(const Tensor& x, const Tensor& y) const;
  void backward(const Tensor& dy, const Tensor& dx) const;

  Filter filter;
  bool antialias;
  bool align_corners;
  bool centred;
  std::vector<Axis> axes;
};

}  // namespace npu
