// Layer, RMS and group normalisation: statistics for each contiguous row of the input.
#include "emulator/engine/normalization.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// The rows, and how weights lie along them: `plane` neighbouring elements share one weight, and
// the weights repeat after `groups` rows.
struct Rows {
  int64_t weights_per_row() const { return length / plane; }
  int64_t weights() const { return groups * weights_per_row(); }

  int64_t count;
  int64_t length;
  bool centred = true;
  int64_t groups = 1;
  int64_t plane = 1;
};

Rows trailing(const Tensor& x, const Ints& shape) {
  const int64_t lead = x.rank() - shape.size();
  require(!shape.empty() && lead >= 0 && x.shape.slice(lead) == shape, "shape ", x.shape,
          " does not end in ", shape);
  return {x.shape.slice(0, lead).product(), shape.product()};
}

Rows grouped(const Tensor& x, int64_t n, int64_t channels, int64_t plane, int64_t groups) {
  require(groups > 0 && channels % groups == 0, channels, " channels do not make ", groups,
          " groups");
  require(x.numel() == n * channels * plane, "N, C and HxW do not match shape ", x.shape);
  return {n * groups, channels / groups * plane, true, groups, plane};
}

// Statistics keep the input's rank.
void check_statistic(const Tensor& statistic, const Tensor& x, int64_t axes) {
  if (!statistic) return;
  check_shape(statistic, reduced_shape(x.shape, Ints::range(x.rank() - axes, x.rank()), true));
}

void check_weight_dtype(const Tensor& weight, const Tensor& x) {
  if (weight && weight.dtype != DType::Float32) check_dtype(weight, x.dtype);
}

const float* read_or(const Tensor& x, int64_t count, float absent) {
  if (x) return read<float>(x);
  Tensor constant = scratch({count}, DType::Float32);
  std::fill_n(constant.data<float>(), count, absent);
  return constant.data<float>();
}

// Calls body(position in the row, index of its weight).
template <class Body>
void along_row(const Rows& rows, Body body) {
  if (rows.plane == 1) {
#pragma GCC ivdep
    for (int64_t i = 0; i < rows.length; ++i) body(i, i);
    return;
  }
  for (int64_t w = 0; w < rows.weights_per_row(); ++w) {
#pragma GCC ivdep
    for (int64_t i = w * rows.plane; i < (w + 1) * rows.plane; ++i) body(i, w);
  }
}

Work normalize(const Rows& rows, const Tensor& input, const Tensor& weight, const Tensor& bias,
               double eps, const Tensor& out, const Tensor& mean_out, const Tensor& rstd_out) {
  check_same_shape(input, out);
  return [=] {
    if (input.numel() == 0) {
      if (mean_out) fill(mean_out, 0);
      if (rstd_out) fill(rstd_out, NAN);
      return;
    }
    const float* xs = read<float>(input);
    const float *gains = read_or(weight, rows.weights(), 1),
                *offsets = read_or(bias, rows.weights(), 0);
    Written<float> results(out), mean_values(mean_out), rstd_values(rstd_out);
    float *ys = results.data(), *means = mean_values.data(), *rstds = rstd_values.data();
    const int64_t n = rows.length, per_row = rows.weights_per_row();
    const double share = 1.0 / n;
    parallel_for(rows.count, n, [=](int64_t begin, int64_t end) {
      vectorized([=] {
        for (int64_t row = begin; row < end; ++row) {
          const int64_t first = rows.groups > 1 ? row % rows.groups * per_row : 0;
          const float *x = xs + row * n, *gain = gains + first, *offset = offsets + first;
          float* y = ys + row * n;
          const float mean = rows.centred ? sum_of(n, [=](int64_t i) { return x[i]; }) * share : 0;
          const double squares =
              sum_of(n, [=](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
          const float rstd = 1 / std::sqrt(float(squares * share + eps));
          along_row(rows, [=](int64_t i, int64_t w) {
            y[i] = (x[i] - mean) * rstd * gain[w] + offset[w];
          });
          if (means) means[row] = mean;
          if (rstds) rstds[row] = rstd;
        }
      });
    });
  };
}

// One row's gradient. Its share of the weights' gradients is added to dgain and doffset.
void row_gradient(const Rows& rows, const float* dy, const float* x, float mean, float rstd,
                  const float* gain, float* dx, float* dgain, float* doffset) {
  auto unit = [=](int64_t i) { return (x[i] - mean) * rstd; };
  double plain = 0, weighted = 0;
  if (rows.plane == 1) {
    if (rows.centred) plain = sum_of(rows.length, [=](int64_t i) { return dy[i] * gain[i]; });
    weighted = sum_of(rows.length, [=](int64_t i) { return dy[i] * gain[i] * unit(i); });
#pragma GCC ivdep
    for (int64_t i = 0; i < rows.length; ++i) dgain[i] += dy[i] * unit(i), doffset[i] += dy[i];
  } else {
    for (int64_t w = 0, at = 0; at < rows.length; ++w, at += rows.plane) {
      double total = sum_of(rows.plane, [=](int64_t i) { return dy[at + i]; });
      double moment = sum_of(rows.plane, [=](int64_t i) { return dy[at + i] * unit(at + i); });
      doffset[w] += total, plain += total * gain[w];
      dgain[w] += moment, weighted += moment * gain[w];
    }
  }
  if (!dx) return;
  // A lone element normalises to 0, where a fused multiply-add would leave rounding noise.
  if (rows.centred && rows.length == 1) return void(dx[0] = 0);
  const float shift = plain / rows.length, slope = weighted / rows.length;
  along_row(rows, [=](int64_t i, int64_t w) {
    dx[i] = (dy[i] * gain[w] - shift - unit(i) * slope) * rstd;
  });
}

// `gradients` are those of the input, the weight and the bias.
Work differentiate(const Rows& rows, const Tensor& grad_out, const Tensor& input,
                   const Tensor& mean, const Tensor& rstd, const Tensor& weight,
                   const std::array<Tensor, 3>& gradients) {
  check_same_dtype(input, grad_out);
  check_same_shape(input, grad_out, gradients[0]);
  check_same_shape(rstd, mean);
  require(rstd.numel() == rows.count, "rstd needs ", rows.count, " elements");
  const int64_t weights = rows.plane ? rows.weights() : 0;
  for (const Tensor& x : {weight, gradients[1], gradients[2]}) {
    require(!x || !rows.plane || x.numel() == weights, "a weight needs ", weights, " elements");
  }
  return [=] {
    if (input.numel() == 0) {
      for (const Tensor& gradient : gradients) gradient ? fill(gradient, 0) : void();
      return;
    }
    const float *dy = read<float>(grad_out), *x = read<float>(input), *rstds = read<float>(rstd);
    const float *means = read<float>(mean), *gain = read_or(weight, weights, 1);
    Written<float> dxs(gradients[0]);
    // Parts of a fixed size keep the sums accurate, and the same on any number of threads.
    const int64_t part = 64 * rows.groups, parts = (rows.count + part - 1) / part, n = rows.length;
    Tensor partial = scratch({parts, 2, weights}, DType::Float32);
    float *dx = dxs.data(), *all_sums = partial.data<float>();
    parallel_for(parts, part * n, [=](int64_t begin, int64_t end) {
      std::fill(all_sums + begin * 2 * weights, all_sums + end * 2 * weights, 0.f);
      vectorized([=] {
        for (int64_t row = begin * part; row < std::min(end * part, rows.count); ++row) {
          const int64_t first = rows.groups > 1 ? row % rows.groups * rows.weights_per_row() : 0;
          const int64_t at = row * n;
          float* sums = all_sums + row / part * 2 * weights + first;
          row_gradient(rows, dy + at, x + at, means ? means[row] : 0, rstds[row], gain + first,
                       dx ? dx + at : nullptr, sums, sums + weights);
        }
      });
    });
    for (int64_t k : {0, 1}) {
      if (!gradients[k + 1]) continue;
      Written<double> total(gradients[k + 1]);
      reduce<float>(
          partial.select(1, k), {0}, total.data(), 0., [](float v) { return v; }, std::plus<>());
    }
  };
}

}  // namespace

Work LayerNorm(const Tensor& input, const Ints& shape, const Tensor& weight, const Tensor& bias,
               double eps, const Tensor& out, const Tensor& mean, const Tensor& rstd) {
  const Rows rows = trailing(input, shape);
  for (const Tensor& x : {weight, bias}) {
    if (x) check_shape(x, shape), check_weight_dtype(x, input);
  }
  if (weight) check_same_dtype(weight, bias);
  check_statistic(mean, input, shape.size());
  check_statistic(rstd, input, shape.size());
  return normalize(rows, input, weight, bias, eps, out, mean, rstd);
}

Work LayerNormBackward(const Tensor& grad_out, const Tensor& input, const Ints& shape,
                       const Tensor& mean, const Tensor& rstd, const Tensor& weight,
                       const Tensor& bias, const Ints& mask, const Tensor& grad_input,
                       const Tensor& grad_weight, const Tensor& grad_bias) {
  for (const Tensor& x : {weight, bias}) {
    if (x) check_shape(x, shape);
  }
  check_weight_dtype(weight, input);
  return differentiate(trailing(input, shape), grad_out, input, mean, rstd, weight,
                       masked(mask, {grad_input, grad_weight, grad_bias}));
}

Work RmsNorm(const Tensor& x, const Tensor& gamma, double eps, const Tensor& y,
             const Tensor& rstd) {
  Rows rows = trailing(x, gamma.shape);
  rows.centred = false;
  require(gamma.numel() > 0 && eps >= 0, "gamma is empty or epsilon is negative");
  check_weight_dtype(gamma, x);
  check_same_dtype(x, y);
  check_statistic(rstd, x, gamma.rank());
  return normalize(rows, x, gamma, {}, eps, y, {}, rstd);
}

Work RmsNormGrad(const Tensor& dy, const Tensor& x, const Tensor& rstd, const Tensor& gamma,
                 const Tensor& dx, const Tensor& dgamma) {
  Rows rows = trailing(x, gamma.shape);
  rows.centred = false;
  check_weight_dtype(gamma, x);
  check_same_dtype(x, dx);
  check_same_shape(gamma, dgamma);
  return differentiate(rows, dy, x, {}, rstd, gamma, {dx, dgamma, {}});
}

Work GroupNorm(const Tensor& self, const Tensor& gamma, const Tensor& beta, int64_t n,
               int64_t channels, int64_t plane, int64_t groups, double eps, const Tensor& out,
               const Tensor& mean, const Tensor& rstd) {
  const Rows rows = grouped(self, n, channels, plane, groups);
  require(self.shape[0] == n && self.shape[1] == channels, "N and C do not match ", self.shape);
  require(eps > 0, "eps must be positive");
  check_same_dtype(self, gamma, beta, out, mean, rstd);
  for (const Tensor& x : {gamma, beta}) {
    if (x) check_shape(x, {channels});
  }
  check_shape(mean, {n, groups});
  check_shape(rstd, {n, groups});
  return normalize(rows, self, gamma, beta, eps, out, mean, rstd);
}

Work GroupNormBackward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                       const Tensor& rstd, const Tensor& gamma, int64_t n, int64_t channels,
                       int64_t plane, int64_t groups, const Ints& mask, const Tensor& grad_input,
                       const Tensor& grad_gamma, const Tensor& grad_beta) {
  const Rows rows = grouped(input, n, channels, plane, groups);
  require(channels / groups <= 8000 && channels <= 240000, "there are too many channels");
  const auto gradients = masked(mask, {grad_input, grad_gamma, grad_beta});
  check_same_dtype(input, mean, rstd, gamma, gradients[0], gradients[1], gradients[2]);
  return differentiate(rows, grad_out, input, mean, rstd, gamma, gradients);
}

}  // namespace emu::ops
