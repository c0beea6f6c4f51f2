// Convolution as matrix products. The windows are unfolded a tile at a time: some rows of one
// large image, or several small images, which are interleaved so that runs stay long.
#include <algorithm>

#include "emulator/engine/convolution/convolution.h"
#include "emulator/engine/gemm.h"
#include "emulator/engine/lanes.h"
#include "emulator/engine/parallel.h"
#include "emulator/engine/vector.h"
#include "emulator/opbase/scratch.h"

namespace emu::convolution {
namespace {

// Narrower products spend their time reading w.
constexpr int64_t kLeastColumns = 256;
constexpr int64_t kTileElements = 1 << 17;

float* floats(int64_t count) { return scratch({count}, DType::Float32).data<float>(); }

// From [images][size] to [size][images], and back.
void interleave(float* to, const float* from, int64_t images, int64_t size) {
  parallel_for(size, images, [=](int64_t begin, int64_t end) {
    transpose(to + begin * images, images, from + begin, size, images, end - begin);
  });
}

void separate(float* to, const float* from, int64_t images, int64_t size) {
  parallel_for(size, images, [=](int64_t begin, int64_t end) {
    transpose(to + begin, size, from + begin * images, images, end - begin, images);
  });
}

// Windows of one element that tile the image are the image itself.
bool is_pointwise(const Geometry& g) {
  return volume(g.kernel) == 1 && volume(g.strides) == 1 && g.image == g.result;
}

// Some rows of the result of `images` interleaved images.
struct Tile {
  // Calls move(element of the columns, element of x) on every pair, channel by channel.
  template <class Move>
  void pair_up(float* x, float* columns, bool clears, Move move) const {
    int64_t block = volume(g.kernel) * width, plane = volume(g.image) * images;
    parallel_for(g.inputs, block, [&](int64_t begin, int64_t end) {
      vectorized([=, width = width, images = images, stride = g.strides[2]] {
        for (int64_t channel = begin; channel < end; ++channel) {
          if (clears) std::fill_n(columns + channel * block, block, 0.f);
          for (Run run : runs) {
            float* column = columns + channel * block + run.tap * width + run.result * images;
            float* pixel = x + channel * plane + run.image * images;
            auto walk = [&](int64_t count, int64_t step) {
#pragma GCC ivdep
              for (int64_t i = 0; i < count; ++i) move(column[i], pixel[i * step]);
            };
            if (stride == 1) {
              walk(run.count * images, 1);
            } else if (images == 1) {
              stride == 2 ? walk(run.count, 2) : walk(run.count, stride);
            } else {
              for (; run.count--; column += images, pixel += stride * images) walk(images, 1);
            }
          }
        }
      });
    });
  }

  // One group. The rows of y are `y_stride` apart; `adds` is whether w has been started.
  void solve(Target target, float* x, float* w, float* y, int64_t y_stride, bool adds) const {
    ScratchScope temporaries;
    int64_t depth = g.inputs * volume(g.kernel);
    bool unfolds = !is_pointwise(g);
    float* columns = unfolds ? floats(depth * width) : x;
    if (unfolds && target != Target::X) {
      pair_up(x, columns, true, [](float& column, float pixel) { column = pixel; });
    }
    Matrix<float> weights{w, depth}, windows{columns, width}, results{y, y_stride};
    if (target == Target::Y) {
      gemm(g.outputs, width, depth, weights, windows, y, y_stride);
    } else if (target == Target::W) {
      gemm(g.outputs, depth, width, results, windows.transposed(), w, depth, adds);
    } else {
      gemm(depth, width, g.outputs, weights.transposed(), results, columns, width);
      if (unfolds) pair_up(x, columns, false, [](float column, float& pixel) { pixel += column; });
    }
  }

  const Geometry& g;
  int64_t images;
  int64_t width;
  std::vector<Run> runs;
};

// The problem's arrays hold p.batch images with the batch as their last axis.
void solve_interleaved(const Problem& p, bool adds) {
  int64_t depth = p.inputs * volume(p.kernel), rows = p.result[0] * p.result[1];
  int64_t row = p.result[2] * p.batch, plane = volume(p.image) * p.batch;
  int64_t columns = std::max(kLeastColumns, kTileElements / depth);
  int64_t tiles = is_pointwise(p) ? 1 : std::clamp<int64_t>(rows * row / columns, 1, rows);
  if (p.target == Target::X && !is_pointwise(p)) std::fill_n(p.x, p.groups * p.inputs * plane, 0.f);
  for (int64_t i = 0; i < tiles; ++i) {
    int64_t begin = rows * i / tiles, end = rows * (i + 1) / tiles;
    Tile tile{p, p.batch, (end - begin) * row, {}};
    if (!is_pointwise(p)) tile.runs = runs_of(p, begin, end);
    for (int64_t group = 0; group < p.groups; ++group) {
      tile.solve(p.target, p.x + group * p.inputs * plane, p.w + group * p.outputs * depth,
                 p.y + (group * p.outputs * rows + begin) * row, rows * row, adds || i > 0);
    }
  }
}

}  // namespace

void solve_by_gemm(const Problem& p) {
  int64_t x_size = p.groups * p.inputs * volume(p.image);
  int64_t y_size = p.groups * p.outputs * volume(p.result);
  int64_t together = volume(p.result) < kLeastColumns / 2
                         ? std::max<int64_t>(kLanes, kLeastColumns / volume(p.result))
                         : 1;
  for (int64_t n = 0; n < p.batch; n += together) {
    ScratchScope temporaries;
    Problem part = p;
    int64_t images = part.batch = std::min(together, p.batch - n);
    float *x = p.x + n * x_size, *y = p.y + n * y_size;
    part.x = images > 1 ? floats(images * x_size) : x;
    part.y = images > 1 ? floats(images * y_size) : y;
    if (images > 1 && p.target != Target::X) interleave(part.x, x, images, x_size);
    if (images > 1 && p.target != Target::Y) interleave(part.y, y, images, y_size);
    solve_interleaved(part, n > 0);
    if (images > 1 && p.target == Target::X) separate(x, part.x, images, x_size);
    if (images > 1 && p.target == Target::Y) separate(y, part.y, images, y_size);
  }
}

}  // namespace emu::convolution
