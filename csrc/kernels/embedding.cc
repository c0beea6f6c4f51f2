// Table lookups and their dense gradients.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"

namespace npu {
namespace {

constexpr int64_t kNoPadding = -1;

// aclnnEmbedding would read outside the table for an id that is out of range.
void embedding(const Tensor& ids, const Tensor& weight, int64_t padding, Output out) {
  require(weight.rank() == 2, "the table has shape ", weight.shape);
  require(weight.size(0) > 0 || ids.numel() == 0, "the table has no rows");
  Tensor flat = ids.reshape({ids.numel()});
  out.retype(weight.dtype);
  Ints shape = {ids.numel(), weight.size(1)};
  if (padding == kNoPadding) {
    aclnn::IndexSelect(weight, 0, flat, out.alloc().view(shape));
  } else {
    Tensor rows = aclnn::IndexSelect(weight, 0, flat, empty(shape, weight.dtype));
    rows = masked_fill(rows, flat.unsqueeze(1) == padding, 0);
    out.assign(rows);
  }
}

template <bool kScaleByFrequency>
void embedding_grad(const Tensor& ids, const Tensor& weight, const Tensor& dout, int64_t padding,
                    Output dweight) {
  Tensor sums = dweight.resize(weight.shape).retype(dout.dtype).alloc();
  Tensor flat = ids.reshape({ids.numel()}), rows = dout.reshape({ids.numel(), weight.size(1)});
  if (kFloats.has(dout.dtype)) {
    aclnn::EmbeddingDenseBackward(rows, flat, weight.size(0), padding, kScaleByFrequency, sums);
    return;
  }
  add_at(fill(sums, 0), 0, {flat}, rows);
  if (padding >= 0 && padding < weight.size(0)) fill(sums.select(0, padding), 0);
}

using Name = const std::string&;
using Names = const std::vector<std::string>&;

// The op of old programs. Its other attributes are for parameter servers.
void lookup_table(const Tensor& weight, const Tensor& ids, bool, bool, int64_t padding, bool, Name,
                  bool, Name, Name, Names, int64_t, bool, Names, const Ints&, Output out) {
  embedding(ids, weight, padding, out);
}

void lookup_table_grad(const Tensor& weight, const Tensor& ids, const Tensor& dout, bool, bool,
                       int64_t padding, bool, Name, bool, Name, Name, Names, int64_t, bool, Names,
                       const Ints&, Output dweight) {
  embedding_grad<false>(ids, weight, dout, padding, dweight);
}

}  // namespace

NPU_KERNEL(embedding, embedding, kAllTypes);
NPU_KERNEL(embedding_grad, embedding_grad<false>, kAllTypes);
NPU_KERNEL(embedding_with_scaled_gradient_grad, embedding_grad<true>, kFloats);
NPU_KERNEL(lookup_table, lookup_table, kAllTypes);
NPU_KERNEL(lookup_table_grad, lookup_table_grad, kAllTypes);

}  // namespace npu
