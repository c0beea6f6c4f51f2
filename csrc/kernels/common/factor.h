// A coefficient for a list of tensors. Arithmetic on host numbers launches nothing.
#pragma once

#include "launch/kernel.h"

namespace npu {

// A host number, times a vector on the device if there is one. The vector has one element
// for the whole list, or one for each of its tensors.
struct Factor {
  Factor(double value = 1, const Tensor& on_device = {}) : number(value), vector(on_device) {}
  // The first element of each of these vectors. For a single one it is a view.
  static Factor first_of_each(const Tensors& xs);

  bool is_per_tensor() const { return vector && vector.numel() > 1; }
  // The product, as a vector on the device. `dtype` is that of the list.
  Tensor tensor(DType dtype) const;

  double number;
  Tensor vector;
};

Factor operator-(const Factor& a);
Factor operator-(double a, const Factor& b);
Factor operator-(const Factor& a, double b);
Factor operator*(const Factor& a, const Factor& b);
Factor operator/(const Factor& a, const Factor& b);
Factor square_root(const Factor& a);

}  // namespace npu
