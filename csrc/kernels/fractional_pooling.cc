// Max pooling over windows whose places follow from one random number.
#include <random>

#include "kernels/common/taps.h"

namespace npu {
namespace {

float draw_shift() {
  auto [seed, offset] = next_random_state(1);
  std::seed_seq seeds{seed, seed >> 32, offset};
  std::mt19937 engine(seeds);
  return std::uniform_real_distribution<float>()(engine);
}

// With an `extent` of 0, the windows divide the axis among them.
Spans windows_along(int64_t size, int64_t count, int64_t extent, float shift) {
  if (count == 1 && extent > 0) fall_back("a single window has no step");
  float step = float(size - extent) / (count - (extent > 0));
  if (extent == 0) {
    int64_t whole = size / count;
    shift *= std::min((whole + 2) / step - 1, (size + 1 - whole) / step - (count - 1));
  }
  auto start = [&](int64_t i) { return int64_t((i + shift) * step) - int64_t(shift * step); };
  auto stop = [&](int64_t i) { return std::min(extent ? start(i) + extent : start(i + 1), size); };
  Spans spans;
  for (int64_t i = 0; i < count; ++i) spans.push_back({start(i), stop(i)});
  return spans;
}

void fractional_max_pool(const Tensor& x, const Ints&, const Ints& kernel, double given_shift, bool,
                         Output out, Output mask) {
  if (x.numel() == 0) fall_back("the input is empty");
  require(given_shift >= 0 && given_shift < 1, "random_u must be between 0 and 1");
  Ints sizes = spatial(x), counts = out.shape().slice(2);
  int64_t rank = sizes.size();
  float shift = given_shift > 0 ? given_shift : draw_shift();
  std::vector<Spans> axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t extent = axis < kernel.size() ? kernel[axis] : 0;
    require(counts[axis] + std::max<int64_t>(extent - 1, 0) <= sizes[axis], "cannot pool ", sizes,
            " to ", counts);
    axes.push_back(windows_along(sizes[axis], counts[axis], extent, shift));
  }
  gather_max(x, axes, out.alloc(), mask.alloc());
}

void fractional_max_pool_grad(const Tensor&, const Tensor& mask, const Tensor& dy, const Ints&,
                              const Ints&, double, bool, Output dx) {
  scatter_max_grad(mask, dy, dx.alloc());
}

}  // namespace

NPU_KERNEL(fractional_max_pool2d, fractional_max_pool, kAllFloats);
NPU_KERNEL(fractional_max_pool2d_grad, fractional_max_pool_grad, kAllFloats);
NPU_KERNEL(fractional_max_pool3d, fractional_max_pool, kAllFloats);
NPU_KERNEL(fractional_max_pool3d_grad, fractional_max_pool_grad, kAllFloats);

}  // namespace npu
