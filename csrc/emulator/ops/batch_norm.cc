// Batch normalisation: statistics for each channel, which is axis 1.
#include "emulator/engine/lines.h"
#include "emulator/engine/normalization.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

constexpr int64_t kColumns = 1024;
using Columns = std::array<float, kColumns>;
using Totals = std::array<double, kColumns>;

// Neighbouring channels, few enough to stay in the cache between passes. Their elements are walked
// in contiguous runs whose columns each belong to one channel, so planes of any size vectorise.
class Tile {
 public:
  Tile(const Lines& lines, int64_t first, int64_t channels)
      : first(first), channels(channels), lines_(lines), repeat_(std::min(lines.inner, kColumns)) {}

  // value(c) in every column of channel c, counted from the tile's first.
  template <class Value>
  void spread(Columns& columns, Value value) const {
    for (int64_t c = 0; c < channels; ++c) {
      std::fill_n(&columns[c * repeat_], repeat_, float(value(c)));
    }
  }

  // Calls body(index of the element, its column) for every element.
  template <class Body>
  void each(Body body) const {
    for (int64_t n = 0; n < lines_.outer; ++n) each_of_sample(n, body);
  }

  // Adds up terms(index, column), which gives N numbers, for each channel.
  template <size_t N, class Terms>
  void sum(std::array<Totals, N>& totals, Terms terms) const {
    // Float sums are moved into doubles before they have grown enough to round badly.
    const int64_t batch = std::max<int64_t>(128 * repeat_ / lines_.inner, 1);
    alignas(64) std::array<Columns, N> partial;
    for (Totals& total : totals) std::fill_n(total.data(), channels, 0.);
    for (int64_t begin = 0; begin < lines_.outer; begin += batch) {
      for (Columns& columns : partial) std::fill_n(columns.data(), channels * repeat_, 0.f);
      for (int64_t n = begin; n < std::min(begin + batch, lines_.outer); ++n) {
        each_of_sample(n, [&](int64_t at, int64_t i) {
          std::array<float, N> values = terms(at, i);
          partial[0][i] += values[0];
          if constexpr (N == 2) partial[1][i] += values[1];
        });
      }
      for (size_t k = 0; k < N; ++k) {
        for (int64_t c = 0; c < channels; ++c) {
          const float* columns = &partial[k][c * repeat_];
          totals[k][c] += sum_of(repeat_, [=](int64_t i) { return columns[i]; });
        }
      }
    }
  }

  const int64_t first;
  const int64_t channels;

 private:
  template <class Body>
  void each_of_sample(int64_t n, Body body) const {
    const int64_t start = (n * lines_.length + first) * lines_.inner;
    for (int64_t at = start, end = start + channels * lines_.inner; at < end; at += kColumns) {
      const int64_t width = std::min(kColumns, end - at);
#pragma GCC ivdep
      for (int64_t i = 0; i < width; ++i) body(at + i, i);
    }
  }

  const Lines lines_;
  const int64_t repeat_;
};

template <class Body>
void for_each_tile(const Lines& lines, Body body) {
  int64_t size = 1;
  while (2 * size * lines.inner <= kColumns) size *= 2;
  const int64_t tiles = (lines.length + size - 1) / size;
  parallel_for(tiles, lines.outer * size * lines.inner, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * size; first < end * size; first += size) {
      vectorized([=] { body(Tile(lines, first, std::min(size, lines.length - first))); });
    }
  });
}

// Optional per-channel values.
struct PerChannel {
  double operator[](int64_t c) const { return values ? values[c] : absent; }
  const float* values;
  float absent;
};

template <class... Others>
void check_per_channel(const Tensor& input, const Others&... others) {
  ((others ? check_shape(others, {input.shape[1]}) : void()), ...);
}

}  // namespace

// On the A2, the output that CANN names saveInvstd holds the biased variance.
Work BatchNorm(const Tensor& input, const Tensor& weight, const Tensor& bias,
               const Tensor& running_mean, const Tensor& running_var, bool training,
               double momentum, double eps, const Tensor& output, const Tensor& save_mean,
               const Tensor& save_var) {
  if (input.numel() == 0) return [=] { fill(save_mean, 0), fill(save_var, NAN); };
  check_same_shape(input, output);
  check_same_dtype(input, output);
  require(input.format == output.format, "the input and the output differ in format");
  require(input.rank() != 5 || input.format == ACL_FORMAT_NCDHW, "rank 5 needs the format NCDHW");
  check_per_channel(input, weight, bias, running_mean, running_var);
  if (training) check_per_channel(input, save_mean, save_var);
  return [=] {
    const Lines lines(input, 1);
    const double count = lines.outer * lines.inner;
    const PerChannel gain{read<float>(weight), 1}, offset{read<float>(bias), 0};
    const float* x = read<float>(input);
    Written<float> out(output), old_means(running_mean, true), old_vars(running_var, true);
    Written<float> means(training ? save_mean : Tensor()), vars(training ? save_var : Tensor());
    float *y = out.data(), *old_mean = old_means.data(), *old_var = old_vars.data();
    float *new_mean = means.data(), *new_var = vars.data();
    const PerChannel mean{training ? new_mean : old_mean, 0}, var{training ? new_var : old_var, 1};
    for_each_tile(lines, [=](const Tile& tile) {
      const int64_t first = tile.first;
      alignas(64) Columns centre, scale, shift;
      std::array<Totals, 1> totals;
      if (training) {
        tile.sum(totals, [=](int64_t at, int64_t) { return std::array{x[at]}; });
        for (int64_t c = 0; c < tile.channels; ++c) new_mean[first + c] = totals[0][c] / count;
      }
      tile.spread(centre, [=](int64_t c) { return mean[first + c]; });
      if (training) {
        tile.sum(totals, [&](int64_t at, int64_t i) {
          return std::array{(x[at] - centre[i]) * (x[at] - centre[i])};
        });
        for (int64_t c = first; c < first + tile.channels; ++c) {
          const double squares = totals[0][c - first];
          new_var[c] = squares / count;
          if (old_mean) old_mean[c] = (1 - momentum) * old_mean[c] + momentum * new_mean[c];
          if (old_var) old_var[c] = (1 - momentum) * old_var[c] + momentum * squares / (count - 1);
        }
      }
      tile.spread(scale,
                  [=](int64_t c) { return gain[first + c] / std::sqrt(var[first + c] + eps); });
      tile.spread(shift, [=](int64_t c) { return offset[first + c]; });
      tile.each([&](int64_t at, int64_t i) { y[at] = (x[at] - centre[i]) * scale[i] + shift[i]; });
    });
  };
}

Work BatchNormBackward(const Tensor& grad_out, const Tensor& input, const Tensor& weight,
                       const Tensor& running_mean, const Tensor& running_var,
                       const Tensor& save_mean, const Tensor& save_var, bool training, double eps,
                       const Ints& mask, const Tensor& grad_input, const Tensor& grad_weight,
                       const Tensor& grad_bias) {
  const auto [dx_out, dgain_out, doffset_out] = masked(mask, {grad_input, grad_weight, grad_bias});
  check_same_dtype(input, grad_out, dx_out);
  check_same_shape(input, grad_out, dx_out);
  require(input.format == grad_out.format && (!dx_out || dx_out.format == input.format),
          "the input and the gradients differ in format");
  check_per_channel(input, weight, running_mean, running_var, dgain_out, doffset_out);
  if (training) check_per_channel(input, save_mean, save_var);
  if (input.numel() == 0) return [] {};
  return [=, dx_out = dx_out, dgain_out = dgain_out, doffset_out = doffset_out] {
    const Lines lines(input, 1);
    // The statistics depend on the input only in training.
    const double share = training ? 1.0 / (lines.outer * lines.inner) : 0;
    const PerChannel gain{read<float>(weight), 1};
    const PerChannel mean{read<float>(training ? save_mean : running_mean), 0};
    const PerChannel var{read<float>(training ? save_var : running_var), 1};
    const float *x = read<float>(input), *dy = read<float>(grad_out);
    Written<float> dxs(dx_out), dgains(dgain_out), doffsets(doffset_out);
    float *dx = dxs.data(), *dgain = dgains.data(), *doffset = doffsets.data();
    for_each_tile(lines, [=](const Tile& tile) {
      const int64_t first = tile.first;
      auto rstd = [=](int64_t c) { return 1 / std::sqrt(var[first + c] + eps); };
      alignas(64) Columns centre, scale, shift, slope;
      std::array<Totals, 2> totals;
      tile.spread(centre, [=](int64_t c) { return mean[first + c]; });
      tile.sum(totals, [&](int64_t at, int64_t i) {
        return std::array{dy[at], dy[at] * (x[at] - centre[i])};
      });
      for (int64_t c = 0; c < tile.channels; ++c) {
        if (doffset) doffset[first + c] = totals[0][c];
        if (dgain) dgain[first + c] = totals[1][c] * rstd(c);
      }
      if (!dx) return;
      tile.spread(scale, [=](int64_t c) { return gain[first + c] * rstd(c); });
      if (!training) return tile.each([&](int64_t at, int64_t i) { dx[at] = dy[at] * scale[i]; });
      tile.spread(shift, [&](int64_t c) { return totals[0][c] * share; });
      tile.spread(slope, [&](int64_t c) { return totals[1][c] * share / (var[first + c] + eps); });
      tile.each([&](int64_t at, int64_t i) {
        dx[at] = (dy[at] - shift[i] - (x[at] - centre[i]) * slope[i]) * scale[i];
      });
    });
  };
}

}  // namespace emu::ops
