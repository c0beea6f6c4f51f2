// Fixed transforms of a model's input features.
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/sequences.h"

namespace npu {
namespace {

// The first two columns count shows and clicks. They become logarithms, or are dropped.
void cvm(const Tensor& x, const Tensor&, bool use_cvm, Output out) {
  if (!use_cvm) return out.assign(x.slice(1, 2, x.size(1)));
  take_logs_of_counts(copy(out.alloc(), x));
}

// The parameter server accumulates the counts, which therefore travel in place of a gradient.
void cvm_grad(const Tensor& x, const Tensor& counts, const Tensor& dout, bool use_cvm, Output dx) {
  Lod lod = lod_of_input(0);
  Tensor result = dx.alloc();
  copy(result.narrow(1, 0, 2),
       lod.empty() ? counts : take_at(counts, 0, {Sequences(lod, x.size(0)).owners()}));
  copy(result.slice(1, 2, x.size(1)), dout.slice(1, use_cvm ? 2 : 0, dout.size(1)));
}

// Sines fill the first half of the features, and cosines the second.
void add_position_encoding(const Tensor& x, double alpha, double beta, Output out) {
  if (x.rank() != 3) fall_back("sequences that a LoD delimits");
  require(x.size(2) % 2 == 0, "the number of features must be even, not ", x.size(2));
  int64_t steps = x.size(1), half = x.size(2) / 2;
  auto count = [&](int64_t n) {
    return aclnn::Arange(0, n, 1, empty({n}, promote(DType::Float32, x.dtype)));
  };
  Tensor exponents = half > 1 ? count(half) / (half - 1) : count(half) + 1;
  Tensor angles = count(steps).unsqueeze(1) * aclnn::Exp(exponents * -std::log(10000.0));
  Tensor waves = empty({steps, 2 * half}, angles.dtype);
  aclnn::Sin(angles, waves.narrow(1, 0, half));
  aclnn::Cos(angles, waves.narrow(1, half, half));
  out.assign(aclnn::Add(waves * beta, widen(x), alpha));
}

void add_position_encoding_grad(const Tensor&, const Tensor& dout, double alpha, double,
                                Output dx) {
  aclnn::Muls(dout, alpha, dx);
}

// A row of the tree holds a node's item, layer, parent and children. Node 0 stands for none.
void tdm_child(const Tensor& x, const Tensor& tree, int64_t count, DType dtype, Output children,
               Output are_items) {
  require(tree.rank() == 2 && count > 0 && tree.size(1) >= 3 + count, "a tree of shape ",
          tree.shape, " does not list ", count, " children");
  Tensor nodes = x.reshape({x.numel()});
  Tensor listed = take_at(tree.narrow(1, 3, count), 0, {in_range(nodes, tree.size(0))});
  Tensor childless = (nodes.unsqueeze(1) == 0) | (listed.narrow(1, 0, 1) == 0);
  listed = masked_fill(listed, childless, 0);
  are_items.retype(dtype).assign(
      (take_at(tree.select(1, 0), 0, {in_range(listed, tree.size(0))}) != 0) & ~childless);
  children.retype(dtype).assign(listed);
}

}  // namespace

NPU_KERNEL(cvm, cvm, kAllFloats);
NPU_KERNEL(cvm_grad, cvm_grad, kAllFloats);
NPU_KERNEL(tdm_child, tdm_child, kIntegers);
NPU_KERNEL(add_position_encoding, add_position_encoding, kAllFloats);
NPU_KERNEL(add_position_encoding_grad, add_position_encoding_grad, kAllFloats);

}  // namespace npu
