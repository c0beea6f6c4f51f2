#include "kernels/common/sequences.h"

namespace npu {

Sequences::Sequences(const Lod& lod, int64_t rows) {
  require(!lod.empty() && !lod[0].empty(), "the input needs a LoD");
  const std::vector<size_t>& starts = lod[0];
  require(starts[0] == 0 && int64_t(starts.back()) == rows &&
              std::is_sorted(starts.begin(), starts.end()),
          "the LoD does not divide the input's ", rows, " rows");
  for (size_t i = 1; i < starts.size(); ++i) lengths_.push_back(starts[i] - starts[i - 1]);
}

Tensor Sequences::owners() const {
  Ints values;
  for (int64_t i = 0; i < count(); ++i) {
    for (int64_t row = 0; row < lengths_[i]; ++row) values.push_back(i);
  }
  return upload(values);
}

Tensor Sequences::remaining() const {
  Ints values;
  for (int64_t length : lengths_) {
    for (int64_t left = length; left > 0; --left) values.push_back(left);
  }
  return upload(values);
}

Lod even_lod(int64_t count, int64_t length) {
  Lod lod(1);
  for (int64_t i = 0; i <= count; ++i) lod[0].push_back(i * length);
  return lod;
}

Tensor take_logs_of_counts(const Tensor& x) {
  Tensor logs = aclnn::Log1p(widen(x.narrow(-1, 0, 2)));
  copy(x.select(-1, 0), logs.select(-1, 0));
  aclnn::Sub(logs.select(-1, 1), logs.select(-1, 0), 1, x.select(-1, 1));
  return x;
}

}  // namespace npu
