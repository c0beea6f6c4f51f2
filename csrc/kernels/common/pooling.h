// Pooling over two or three axes, between tensors whose channels come first.
#pragma once

#include "kernels/common/taps.h"

namespace npu {

class Pooling {
 public:
  // Windows of varying extent that divide x evenly among the elements of y.
  static Pooling adaptive(const Tensor& x, const Tensor& y);
  explicit Pooling(const Windows& windows);

  // `indices` count the elements of each channel of x. They may be absent.
  void max(const Tensor& x, const Tensor& y, const Tensor& indices = {}) const;
  // Finds the indices again if they are absent.
  void max_grad(const Tensor& x, Tensor indices, const Tensor& dy, const Tensor& dx) const;

  // What the sum over a window is divided by.
  enum class Divisor { InsideImage, InsidePadding, One };
  void mean(const Tensor& x, Divisor divisor, const Tensor& y) const;
  void mean_grad(const Tensor& x, const Tensor& dy, Divisor divisor, const Tensor& dx) const;

 private:
  Pooling() = default;
  Pooling over_padded() const { return Pooling(windows_.over_padded()); }
  bool averages_directly() const;
  std::vector<Spans> spans(Divisor divisor = Divisor::One) const;
  Tensor divisors(Divisor divisor) const;

  Windows windows_;
  bool adaptive_ = false;
  bool direct_ = true;  // aclnn makes these very windows, given `ceil_mode_`.
  bool ceil_mode_ = false;
};

}  // namespace npu
