// Kernels that sample from a distribution.
#include "kernels/common/random.h"

#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

constexpr DTypes kInexact = kAllFloats | kComplexes;
constexpr DTypes kIndices = DType::Int32 | DType::Int64;

// `count` elements, with `gap` others between neighbours, are `value` rather than random.
void uniform_with_diagonal(double low, double high, int64_t seed, int64_t count, int64_t gap,
                           double value, Output out) {
  Tensor values = Random(seed).uniform(out.alloc(), low, high);
  if (count <= 0) return;
  int64_t last = (count - 1) * (gap + 1);
  require(gap >= 0 && last < values.numel(), "the diagonal does not fit in shape ", values.shape);
  fill(values.view({-1}).slice(0, 0, last + 1, gap + 1), value);
}

void uniform(const Ints& shape, DType dtype, const Scalar& low, const Scalar& high, int64_t seed,
             Output out) {
  Random(seed).uniform(out.resize(shape).retype(dtype).alloc(), low.real(), high.real());
}

void uniform_raw(const Ints& shape, DType dtype, const Scalar& low, const Scalar& high,
                 int64_t seed, int64_t count, int64_t gap, double value, Output out) {
  uniform_with_diagonal(low.real(), high.real(), seed, count, gap, value,
                        out.resize(shape).retype(dtype));
}

void uniform_inplace(const Tensor&, double low, double high, int64_t seed, int64_t count,
                     int64_t gap, double value, Output out) {
  uniform_with_diagonal(low, high, seed, count, gap, value, out);
}

void uniform_like_batch(const Tensor& x, const Ints& shape, int64_t from_axis, int64_t to_axis,
                        double low, double high, int64_t seed, int64_t count, int64_t gap,
                        double value, DType dtype, Output out) {
  out.resize(shape.with(wrap_axis(to_axis, shape.size()), x.size(from_axis))).retype(dtype);
  uniform_with_diagonal(low, high, seed, count, gap, value, out);
}

void gaussian(const Ints& shape, double mean, double deviation, int64_t seed, DType dtype,
              Output out) {
  Random(seed).normal(out.resize(shape).retype(dtype).alloc(), mean, deviation);
}

void gaussian_inplace(const Tensor&, double mean, double deviation, int64_t seed, Output out) {
  Random(seed).normal(out.alloc(), mean, deviation);
}

// By the inverse of the distribution function.
void truncated_gaussian(const Ints& shape, double mean, double deviation, int64_t seed, double low,
                        double high, DType dtype, Output out) {
  auto level = [&](double x) { return std::erf((x - mean) / deviation * M_SQRT1_2); };
  Tensor result = out.resize(shape).retype(dtype).alloc();
  if (deviation == 0) return void(fill(result, std::min(std::max(mean, low), high)));
  // At -1 the inverse is infinite.
  double first = std::max(level(low), -1 + 0x1p-24);
  Tensor levels = Random(seed).uniform(empty(shape, DType::Float32), first, level(high));
  Tensor standard = cast(aclnn::Erfinv(levels), promote(DType::Float32, result.dtype));
  out.assign(aclnn::Clamp(standard * (deviation * M_SQRT2) + mean, low, high));
}

void randint_with_seed(int64_t low, int64_t high, const Ints& shape, DType dtype, int64_t seed,
                       Output out) {
  Random(seed).integers(out.resize(shape).retype(dtype).alloc(), low, high);
}

void randint(int64_t low, int64_t high, const Ints& shape, DType dtype, Output out) {
  randint_with_seed(low, high, shape, dtype, 0, out);
}

void random_kernel(const Tensor&, int64_t low, int64_t high, Output out) {
  Random().integers(out.alloc(), low, high);
}

void randperm(int64_t n, DType dtype, Output out) {
  Random().permutation(out.resize({n}).retype(dtype).alloc());
}

// aclnnBernoulliTensor would run on the AI CPU.
void bernoulli(const Tensor& x, Output out) {
  Tensor unit = Random().uniform(empty(x.shape, promote(DType::Float32, x.dtype)), 0, 1);
  out.assign(unit < x);
}

void multinomial(const Tensor& x, const Scalar& samples, bool replacement, Output out) {
  require(x.rank() == 1 || x.rank() == 2, "the weights must have one or two axes, not ", x.shape);
  int64_t count = samples.integer(), classes = x.size(-1);
  require(count > 0, "num_samples must be positive, not ", count);
  Tensor drawn = out.resize(x.shape.with(-1, count)).retype(DType::Int64).alloc();
  if (drawn.numel() == 0) return;
  require(classes >= (replacement ? 1 : count), "cannot draw ", count, " of ", classes, " classes");
  if (classes > 1 << 24) fall_back("more than 2**24 classes");
  auto [seed, offset] = Random().next(std::max(x.numel(), drawn.numel()));
  aclnn::Multinomial(x, count, replacement, seed, offset, drawn);
}

void exponential(const Tensor&, double rate, Output out) {
  Random().exponential(out.alloc(), rate);
}

// Logarithms of gamma variates, by Marsaglia and Tsang's rejection method. Each candidate passes
// with probability 0.95 or more, so that all of them fail less than once in 10**13.
Tensor log_gamma_variates(const Tensor& shapes) {
  constexpr int64_t kCandidates = 10;
  Random random;
  Tensor alpha = widen(shapes).reshape({1, shapes.numel()});
  auto candidates = [&] { return empty({kCandidates, alpha.numel()}, alpha.dtype); };
  Tensor d = alpha + 2.0 / 3, z = random.normal(candidates(), 0, 1);
  Tensor log_v = aclnn::Log1p(z / aclnn::Sqrt(d * 9)) * 3;
  Tensor bound = d * (aclnn::Exp(log_v) - 1 - log_v) - z * z * 0.5;
  Tensor passes = cast(random.exponential(candidates(), 1) > bound, DType::Float32);
  Tensor first = aclnn::ArgMax(passes, 0, true, empty(alpha.shape, DType::Int64));
  // That is a variate for alpha + 1. A uniform number to the power 1 / alpha makes it alpha's.
  Tensor boosted = aclnn::Gather(log_v, 0, first, empty_like(alpha)) + aclnn::Log(d);
  return (boosted - random.exponential(empty_like(alpha), 1) / alpha).view(shapes.shape);
}

void standard_gamma(const Tensor& alpha, Output out) {
  out.assign(aclnn::Exp(log_gamma_variates(alpha)));
}

void dirichlet(const Tensor& alpha, Output out) {
  out.assign(aclnn::Softmax(log_gamma_variates(alpha), -1));
}

void rrelu(const Tensor& x, double low, double high, bool is_test, Output out, Output noise) {
  Tensor slopes = is_test ? full(x.shape, (low + high) / 2, x.dtype)
                          : Random().uniform(empty_like(x), low, high);
  slopes = masked_fill(slopes, x >= 0, 1);
  aclnn::Mul(x, slopes, out);
  noise.assign(slopes);
}

void rrelu_grad(const Tensor&, const Tensor& noise, const Tensor& dout, Output dx) {
  aclnn::Mul(dout, noise, dx);
}

// Row i goes to row order[i].
void shuffle_batch(const Tensor& x, const Tensor& seed, int64_t first_seed, Output out,
                   Output order, Output next_seed) {
  uint64_t state = seed && seed.numel() ? download_ints(seed)[0] : first_seed;
  Tensor rows = as_rows(x);
  Tensor to = Random(state).permutation(order.resize({rows.size(0)}).retype(DType::Int64).alloc());
  Tensor moved = empty_like(rows);
  out.assign(aclnn::Scatter(moved, 0, to.unsqueeze(1).expand(rows.shape), rows, 0, moved));
  // One step of the minimal standard generator, which keeps 0, the global generator, as it is.
  Tensor next = next_seed.resize({1}).retype(DType::Int64).alloc_on_host();
  if (next) *static_cast<int64_t*>(next.address()) = state * 16807 % 2147483647;
}

void shuffle_batch_grad(const Tensor& order, const Tensor& dout, int64_t, Output dx) {
  Tensor rows = as_rows(dout);
  dx.assign(aclnn::IndexSelect(rows, 0, order, empty_like(rows)));
}

// A sample does not depend on the tensor that it overwrites.
template <class... Attributes>
void zero_gradient(const Tensor&, Attributes..., Output dx) {
  fill(dx.alloc(), 0);
}
constexpr auto uniform_grad = zero_gradient<double, double, int64_t, int64_t, int64_t, double>;

}  // namespace

NPU_KERNEL(uniform, uniform, kInexact);
NPU_KERNEL(uniform_raw, uniform_raw, kAllFloats);
NPU_KERNEL(uniform_inplace, uniform_inplace, kAllFloats);
NPU_KERNEL(uniform_inplace_grad, uniform_grad, kAllFloats);
NPU_KERNEL(uniform_random_batch_size_like, uniform_like_batch, kAllFloats);
NPU_KERNEL(gaussian, gaussian, kInexact);
NPU_KERNEL(gaussian_inplace, gaussian_inplace, kInexact);
NPU_KERNEL(gaussian_inplace_grad, (zero_gradient<double, double, int64_t>), kInexact);
NPU_KERNEL(truncated_gaussian_random, truncated_gaussian, kAllFloats);
NPU_KERNEL(randint_with_seed, randint_with_seed, kIntegers);
NPU_KERNEL(randint, randint, kIndices);
NPU_KERNEL(random, random_kernel, kAllFloats | kIndices);
NPU_KERNEL(random_grad, (zero_gradient<int64_t, int64_t>), kAllFloats);
NPU_KERNEL(randperm, randperm, kAllFloats | kIndices);
NPU_KERNEL(bernoulli, bernoulli, kAllFloats);
NPU_KERNEL(multinomial, multinomial, kAllFloats);
NPU_KERNEL(exponential, exponential, kAllFloats);
NPU_KERNEL(standard_gamma, standard_gamma, kAllFloats);
NPU_KERNEL(dirichlet, dirichlet, kAllFloats);
NPU_KERNEL(poisson_grad, zero_gradient<>, kAllFloats);
NPU_KERNEL(rrelu, rrelu, kAllFloats);
NPU_KERNEL(rrelu_grad, rrelu_grad, kAllFloats);
NPU_KERNEL(shuffle_batch, shuffle_batch, kAllFloats | kIndices).host_inputs({1}).host_outputs({2});
NPU_KERNEL(shuffle_batch_grad, shuffle_batch_grad, kAllFloats);

}  // namespace npu
