// Random numbers for kernels.
#pragma once

#include "launch/kernel.h"

namespace npu {

// The draws of one kernel call. Each method fills `to`, which may be any view, and returns it.
//
//   Tensor noise = Random().uniform(empty_like(x), 0, 1);
class Random {
 public:
  // Seed 0 draws from the generator that paddle.seed sets. Any other repeats the same numbers on
  // every call and leaves that generator alone, as Paddle's `seed` attributes do.
  explicit Random(int64_t seed = 0) : fixed_{seed, 0} {}

  // For an aclnn call that takes a seed and an offset, and uses `draws` numbers.
  RandomState next(int64_t draws);

  // In [low, high). Both parts of a complex number are.
  Tensor uniform(const Tensor& to, double low, double high);
  // The parts of a complex number share the variance.
  Tensor normal(const Tensor& to, double mean, double deviation);
  // Whole numbers in [low, high), in any real dtype.
  Tensor integers(const Tensor& to, int64_t low, int64_t high);
  // 1 with this probability, otherwise 0.
  Tensor bernoulli(const Tensor& to, double probability);
  Tensor exponential(const Tensor& to, double rate);
  // 0..n-1 in a random order, where `to` has shape [n].
  Tensor permutation(const Tensor& to);

 private:
  Tensor draw_uniform(const Tensor& to, double low, double high);
  Tensor draw_below(const Tensor& to, int64_t bound);

  RandomState fixed_;
};

}  // namespace npu
