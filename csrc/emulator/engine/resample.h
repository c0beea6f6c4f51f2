// Linear maps that treat each spatial axis by itself: average pooling, upsampling, and the
// gradients of both.
#pragma once

#include <vector>

#include "emulator/opbase/tensor.h"

namespace emu {

// Along one axis, each result is a weighted sum of consecutive inputs.
struct Taps {
  explicit Taps(int64_t input_size) : inputs(input_size) {}

  int64_t results() const { return first.size(); }
  // Starts the next result, as a sum of nothing.
  void start_result() { first.push_back(0), ends.push_back(weights.size()); }
  // Adds a term to the last result. `input` is that of its last term, or the next.
  void add(int64_t input, double weight);
  // The map of the gradient. Later results must not start or end at earlier inputs.
  Taps transposed() const;

  int64_t inputs;
  std::vector<int64_t> first;
  std::vector<int64_t> ends = {0};  // Result i has weights[ends[i]] up to weights[ends[i + 1]].
  std::vector<double> weights;
};

// Maps the last axes of `from` to those of `to`; with `backward`, by the transposed maps.
Work resample(const Tensor& from, std::vector<Taps> axes, bool backward, const Tensor& to);

}  // namespace emu
