// Kernels that chain or decorate matrix products.
#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"
#include "kernels/common/reduction.h"

namespace npu {
namespace {

void dot(const Tensor& x, const Tensor& y, Output out) {
  if (x.numel() == 0 || y.numel() == 0) return void(fill(out.alloc(), 0));
  require(x.shape == y.shape, "dot needs equal shapes, not ", x.shape, " and ", y.shape);
  out.assign(sum_over(widen(x) * widen(y), wrap_axes({-1}, x.rank())));
}

void dot_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Output dx, Output dy) {
  if (x.numel() == 0 || y.numel() == 0) return fill_zero({dx, dy});
  Tensor column = dout.reshape(x.rank() ? x.shape.with(-1, 1) : Ints());
  if (dx) aclnn::Mul(conj(y), column, dx);
  if (dy) aclnn::Mul(conj(x), column, dy);
}

// A product of matrices, bracketed to need the fewest multiplications.
class Chain {
 public:
  explicit Chain(const Tensors& factors) : factors_(factors), count_(factors.size()) {
    require(count_ >= 2, "multi_dot needs at least two tensors");
    if (factors_.front().rank() == 1) factors_.front() = factors_.front().unsqueeze(0);
    if (factors_.back().rank() == 1) factors_.back() = factors_.back().unsqueeze(1);
    spans_.resize(count_ * count_);
    for (int64_t first = count_ - 1; first >= 0; --first) {
      for (int64_t last = first + 1; last < count_; ++last) choose_split(first, last);
    }
  }

  Tensor product() { return product(0, count_ - 1); }
  void differentiate(const Tensor& dout, const Outputs& grads) {
    Ints shape = {factors_.front().size(0), factors_.back().size(1)};
    differentiate(0, count_ - 1, dout.reshape(shape), grads);
  }

 private:
  struct Span {
    double cost = 0;
    int64_t split = 0;  // The last factor of the left part.
    Tensor product;
  };

  Span& span(int64_t first, int64_t last) { return spans_[first * count_ + last]; }

  void choose_split(int64_t first, int64_t last) {
    double size = double(factors_[first].size(0)) * double(factors_[last].size(1));
    Span& best = span(first, last);
    for (int64_t split = first; split < last; ++split) {
      double cost = span(first, split).cost + span(split + 1, last).cost +
                    size * double(factors_[split].size(1));
      if (split == first || cost < best.cost) best = {cost, split, {}};
    }
  }

  Tensor product(int64_t first, int64_t last) {
    if (first == last) return factors_[first];
    Span& own = span(first, last);
    if (!own.product) own.product = matmul(product(first, own.split), product(own.split + 1, last));
    return own.product;
  }

  void differentiate(int64_t first, int64_t last, const Tensor& dout, const Outputs& grads) {
    if (first == last) return grads[first].retype(dout.dtype).assign(dout);
    int64_t split = span(first, last).split;
    differentiate(first, split, matmul(dout, transposed(product(split + 1, last))), grads);
    differentiate(split + 1, last, matmul(transposed(product(first, split)), dout), grads);
  }

  Tensors factors_;
  int64_t count_;
  std::vector<Span> spans_;
};

void multi_dot(const Tensors& factors, Output out) {
  Tensor product = Chain(factors).product();
  out.assign(product);
}

void multi_dot_grad(const Tensors& factors, const Tensor& dout, const Outputs& grads) {
  Chain(factors).differentiate(dout, grads);
}

// out[b, k] = x[b] weight[k] y[b] + bias[k]
void bilinear(const Tensor& x, const Tensor& y, const Tensor& weight, const Tensor& bias,
              Output out) {
  Tensor sums = transposed(sum_over(matmul(widen(x), widen(weight)) * widen(y), {2}));
  out.assign(bias ? sums + bias : sums);
}

void bilinear_grad(const Tensor& x, const Tensor& y, const Tensor& weight, const Tensor& dout,
                   Output dx, Output dy, Output dweight, Output dbias) {
  Tensor scales = transposed(dout).unsqueeze(-1), scaled_y = scales * y;
  if (dx) dx.assign(matmul_to(scaled_y, transposed(weight), x.shape));
  if (dy) dy.assign(matmul_to(scales * x, weight, y.shape));
  if (dweight) matmul(transposed(x), scaled_y, dweight);
  if (dbias) dbias.assign(sum_over(dout, {0}));
}

void fc(const Tensor& x, const Tensor& padded, const Tensor& bias, int64_t row_axes,
        const std::string& activation, bool is_padded, Output out) {
  int64_t padding = is_padded ? 4 : 0;
  Tensor weight =
      padded.slice(0, 0, padded.size(0) - padding).slice(1, 0, padded.size(1) - padding);
  Tensor result = out.resize(x.shape.slice(0, row_axes) + Ints{weight.size(1)}).alloc();
  addmm(bias ? bias.reshape({bias.numel()}) : bias, as_rows(x, row_axes), weight, result);
  if (activation != "relu") return;
  kFloats.has(x.dtype) ? aclnn::Relu(result, result) : aclnn::ClampMin(result, 0, result);
}

void batch_fc(const Tensor& x, const Tensor& weight, const Tensor& bias, Output out) {
  addmm(bias.unsqueeze(1), x, weight, out);
}

void repeated_fc_relu(const Tensor& x, const Tensors& weights, const Tensors& biases,
                      const Outputs& hidden, Output out) {
  Tensor value = x;
  for (size_t i = 0; i < weights.size(); ++i) {
    const Output& to = i + 1 < weights.size() ? hidden.at(i) : out;
    value = linear(value, weights[i], biases.at(i).reshape({weights[i].size(1)}));
    value = aclnn::Relu(value, to ? to.resize(value.shape).retype(x.dtype).alloc() : value);
  }
}

void squared_mat_sub(const Tensor& x, const Tensor& y, double scale, Output x_squared,
                     Output y_squared, Output product_squared, Output out) {
  Tensor left = widen(x), right = widen(y), product = matmul(left, right);
  left = left * left, right = right * right, product = product * product;
  out.assign(addmm(product, left, right, {}, scale, -scale));
  x_squared.assign(left);
  y_squared.assign(right);
  product_squared.assign(product);
}

}  // namespace

NPU_KERNEL(dot, dot, kMatmulTypes);
NPU_KERNEL(dot_grad, dot_grad, kAllFloats | kComplexes);
NPU_KERNEL(multi_dot, multi_dot, kAllFloats);
NPU_KERNEL(multi_dot_grad, multi_dot_grad, kAllFloats);
NPU_KERNEL(bilinear, bilinear, kAllFloats);
NPU_KERNEL(bilinear_grad, bilinear_grad, kAllFloats);
NPU_KERNEL(fc, fc, kAllFloats);
NPU_KERNEL(batch_fc, batch_fc, kAllFloats);
NPU_KERNEL(fusion_repeated_fc_relu, repeated_fc_relu, kFloats);
NPU_KERNEL(fusion_squared_mat_sub, squared_mat_sub, kAllFloats);

}  // namespace npu
