// Each vector holds one element of kLanes channels.
#include "emulator/engine/convolution/convolution.h"
#include "emulator/engine/lanes.h"
#include "emulator/engine/parallel.h"
#include "emulator/engine/vector.h"

namespace emu::convolution {
namespace {

// Adds one image's part to the target, which is one of the three interleaved arrays.
void accumulate(Target target, const std::vector<Run>& runs, int64_t stride, float* images,
                float* weights, float* results) {
  vectorized([=, &runs](auto bytes) {
    using Vector = Lanes<float, bytes>;
    const int64_t step = stride * kLanes;
    for (Run run : runs) {
      float *x = images + run.image * kLanes, *y = results + run.result * kLanes;
      float *end = y + run.count * kLanes, *w = weights + run.tap * kLanes;
      Vector weight(w);
      if (target == Target::Y) {
        for (; y < end; x += step, y += kLanes) Vector(y).add_product(weight, Vector(x)).store(y);
      } else if (target == Target::X) {
        for (; y < end; x += step, y += kLanes) Vector(x).add_product(weight, Vector(y)).store(x);
      } else {
        Vector sum;
        for (; y < end; x += step, y += kLanes) sum.add_product(Vector(x), Vector(y));
        weight.add_product(1, sum).store(w);
      }
    }
  });
}

}  // namespace

void solve_depthwise(const Problem& p) {
  std::vector<Run> runs = runs_of(p, 0, p.result[0] * p.result[1]);
  int64_t image = volume(p.image), result = volume(p.result), taps = volume(p.kernel);
  // The gradient of w sums over the batch, so one task takes all of it.
  int64_t images = p.target == Target::W ? p.batch : 1, parts = p.batch / images;
  int64_t tasks = (p.groups + kLanes - 1) / kLanes * parts;
  parallel_for(tasks, images * result * taps, [&](int64_t begin, int64_t end) {
    LaneBuffer<float> x(image), y(result), w(taps);
    for (int64_t task = begin; task < end; ++task) {
      int64_t channel = task / parts * kLanes, used = std::min(kLanes, p.groups - channel);
      float* filters = p.w + channel * taps;
      p.target == Target::W ? w.clear() : w.load(filters, taps, used, taps);
      for (int64_t n = task % parts * images; n < (task % parts + 1) * images; ++n) {
        int64_t plane = n * p.groups + channel;
        float *inputs = p.x + plane * image, *outputs = p.y + plane * result;
        p.target == Target::X ? x.clear() : x.load(inputs, image, used, image);
        p.target == Target::Y ? y.clear() : y.load(outputs, result, used, result);
        accumulate(p.target, runs, p.strides[2], x.data(), w.data(), y.data());
        if (p.target == Target::X) x.store(inputs, image, used, image);
        if (p.target == Target::Y) y.store(outputs, result, used, result);
      }
      if (p.target == Target::W) w.store(filters, taps, used, taps);
    }
  });
}

}  // namespace emu::convolution
