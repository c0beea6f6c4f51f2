// Sequences of different lengths, packed row after row and delimited by a LoD on the host.
#pragma once

#include "launch/kernel.h"
#include "launch/legacy_tensors.h"

namespace npu {

// The tensors that the methods upload are int64.
class Sequences {
 public:
  Sequences(const Lod& lod, int64_t rows);

  int64_t count() const { return lengths_.size(); }
  Tensor lengths() const { return upload(lengths_); }
  // For each row, the number of its sequence.
  Tensor owners() const;
  // For each row, how many rows of its sequence are left, itself included.
  Tensor remaining() const;

 private:
  Ints lengths_;
};

// `count` sequences of one length.
Lod even_lod(int64_t count, int64_t length);

// The first two features count shows and clicks. They become, in x itself, which is returned, the
// logarithms of the shows and of the click rate.
Tensor take_logs_of_counts(const Tensor& x);

}  // namespace npu
