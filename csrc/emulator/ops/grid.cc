// Sampling an image at a grid of points. A point's coordinates run from the last axis to the first.
#include <numeric>
#include <utility>

#include "emulator/engine/lanes.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

enum Padding { kZeros, kBorder, kReflection };

// Where a coordinate falls along one axis, and how fast that moves with the coordinate.
template <class T>
struct Place {
  T at;
  T slope;
};

struct Sampler {
  template <class T>
  Place<T> locate(T coordinate, int64_t size) const {
    T span = align_corners ? size - 1 : size, origin = align_corners ? 0 : -0.5;
    Place<T> place = {(coordinate + 1) * span / 2 + origin, span / 2};
    if (padding == kReflection && span > 0) {
      T offset = place.at - origin, folded = std::fmod(std::abs(offset), 2 * span);
      if ((offset < 0) != (folded >= span)) place.slope = -place.slope;
      place.at = (folded >= span ? 2 * span - folded : folded) + origin;
    }
    if (padding != kZeros && !(place.at > 0 && place.at < size - 1)) {
      place = {place.at > 0 ? T(size - 1) : 0, 0};
    }
    // Anything this far out reads nothing, and must not overflow an integer.
    if (!(place.at > -2 && place.at < size + 1)) place.at = -2;
    return place;
  }

  bool nearest;
  int64_t padding;
  bool align_corners;
  Ints sizes;
};

// The elements that one point reads, their weights, and the weights' derivatives.
template <class T, int kRank>
struct Corners {
  void find(const Sampler& sampler, const T* point) {
    count = 1;
    corners[0] = {0, 1, {}};
    for (int axis = 0; axis < kRank; ++axis) {
      int coordinate = kRank - 1 - axis;
      int64_t size = sampler.sizes[axis];
      auto [at, slope] = sampler.locate(point[coordinate], size);
      T below = sampler.nearest ? std::nearbyint(at) : std::floor(at);
      T fraction = sampler.nearest ? 0 : at - below;
      Corner before[1 << (kRank - 1)];
      int known = std::exchange(count, 0);
      std::copy_n(corners, known, before);
      for (int side = 0; side < (sampler.nearest ? 1 : 2); ++side) {
        int64_t index = int64_t(below) + side;
        T share = side ? fraction : 1 - fraction;
        for (int i = 0; index >= 0 && index < size && i < known; ++i) {
          Corner& corner = corners[count++] = before[i];
          for (T& derivative : corner.derivatives) derivative *= share;
          if (!sampler.nearest)
            corner.derivatives[coordinate] = corner.weight * (side ? slope : -slope);
          corner.offset = corner.offset * size + index;
          corner.weight *= share;
        }
      }
    }
  }

  struct Corner {
    int64_t offset;
    T weight;
    T derivatives[kRank];
  };
  const Corner* begin() const { return corners; }
  const Corner* end() const { return corners + count; }

  int count;
  Corner corners[1 << kRank];
};

Sampler check_sampling(const Tensor& x, const Tensor& grid, int64_t mode, int64_t padding,
                       bool align_corners, const Tensor& y) {
  check_same_dtype(x, grid, y);
  require(mode == 0 || mode == 1, "only bilinear and nearest sampling are emulated");
  require(padding >= kZeros && padding <= kReflection, "paddingMode must be 0, 1 or 2");
  require(x.format != ACL_FORMAT_NDHWC, "only formats with the channels first are emulated");
  Ints sizes = x.shape.slice(2), points = grid.shape.slice(1, -1);
  require(sizes.product() > 0 && sizes.product() < INT32_MAX, "cannot sample planes of ", sizes);
  check_shape(grid, Ints{x.size(0)} + points + Ints{sizes.size()});
  check_shape(y, x.shape.slice(0, 2) + points);
  return {mode == 1, padding, align_corners, sizes};
}

// Points are located a block at a time, and each corner is one vector of interleaved channels.
constexpr int64_t kPoints = 128;

// Inside Work: x as [batch, groups of channels, elements of a plane, kLanes], padded with zeros.
template <class T>
struct Interleaved {
  explicit Interleaved(const Tensor& x)
      : batch(x.size(0)),
        channels(x.size(1)),
        groups((channels + kLanes - 1) / kLanes),
        plane(x.shape.slice(2).product()) {
    Tensor memory = scratch({batch, groups, plane, kLanes}, kDTypeOf<T>);
    fill(memory, 0);
    data = memory.data<T>();
  }

  T* group(int64_t n, int64_t index) const { return data + (n * groups + index) * plane * kLanes; }
  int64_t used(int64_t index) const { return std::min(kLanes, channels - index * kLanes); }
  int64_t first_channel(int64_t n, int64_t index) const { return n * channels + index * kLanes; }

  // Calls move(a group, the offset of its first plane in x, how many planes it has).
  template <class Move>
  void each_group(Move move) const {
    parallel_for(batch * groups, plane * kLanes, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        int64_t n = task / groups, index = task % groups;
        move(group(n, index), first_channel(n, index) * plane, used(index));
      }
    });
  }
  void load(const T* x) const {
    each_group(
        [&](T* to, int64_t at, int64_t n) { transpose(to, kLanes, x + at, plane, n, plane); });
  }
  void store(T* x) const {
    each_group(
        [&](T* from, int64_t at, int64_t n) { transpose(x + at, plane, from, kLanes, plane, n); });
  }

  int64_t batch, channels, groups, plane;
  T* data;
};

template <int kRank>
Work sample(const Sampler& sampler, const Tensor& x, const Tensor& grid, const Tensor& y) {
  return typed<kFloating>(x.dtype, [=](auto zero) {
    using T = decltype(zero);
    int64_t points = y.shape.slice(2).product(), blocks = (points + kPoints - 1) / kPoints;
    const T* coordinates = read<T>(grid);
    const Interleaved<T> images(x);
    images.load(read<T>(x));
    Written<T> result(y);
    parallel_for(x.size(0) * blocks, kPoints * x.size(1) * 4, [&](int64_t begin, int64_t end) {
      Corners<T, kRank> found[kPoints];
      LaneBuffer<T> values(kPoints);
      for (int64_t task = begin; task < end; ++task) {
        int64_t n = task / blocks, first = task % blocks * kPoints;
        int64_t count = std::min(kPoints, points - first);
        for (int64_t i = 0; i < count; ++i) {
          found[i].find(sampler, coordinates + (n * points + first + i) * kRank);
        }
        for (int64_t group = 0; group < images.groups; ++group) {
          vectorized_for<T>(
              [=, &found, image = images.group(n, group), to = values.data()](auto bytes) {
                using Vector = Lanes<T, bytes>;
                for (int64_t i = 0; i < count; ++i) {
                  Vector sum;
                  for (const auto& corner : found[i]) {
                    sum.add_product(corner.weight, Vector(image + corner.offset * kLanes));
                  }
                  sum.store(to + i * kLanes);
                }
              });
          values.store(result.data() + images.first_channel(n, group) * points + first, points,
                       images.used(group), count);
        }
      }
    });
  });
}

template <int kRank>
Work sample_backward(const Sampler& sampler, const Tensor& dy, const Tensor& x, const Tensor& grid,
                     const Ints& mask, const Tensor& dx, const Tensor& dgrid) {
  require(mask.size() == 2, "outputMask must have 2 items");
  check_same_dtype(x, dx, dgrid);
  check_same_shape(x, dx);
  check_same_shape(grid, dgrid);
  return typed<kFloating>(x.dtype, [=](auto zero) {
    using T = decltype(zero);
    int64_t points = dy.shape.slice(2).product();
    const T *coordinates = read<T>(grid), *gradients = read<T>(dy);
    const Interleaved<T> images(x), dimages(x);
    images.load(read<T>(x));
    Written<T> dpoints(mask[1] ? dgrid : Tensor());
    parallel_for(x.size(0), points * x.size(1) * 8, [&](int64_t begin, int64_t end) {
      Corners<T, kRank> found[kPoints];
      LaneBuffer<T> terms(kPoints), rates(kPoints * kRank);
      for (int64_t n = begin; n < end; ++n) {
        for (int64_t first = 0; first < points; first += kPoints) {
          int64_t count = std::min(kPoints, points - first), start = (n * points + first) * kRank;
          for (int64_t i = 0; i < count; ++i) {
            found[i].find(sampler, coordinates + start + i * kRank);
          }
          rates.clear();
          for (int64_t group = 0; group < images.groups; ++group) {
            if (images.used(group) < kLanes) terms.clear();
            terms.load(gradients + images.first_channel(n, group) * points + first, points,
                       images.used(group), count);
            vectorized_for<T>(
                [&, image = images.group(n, group), dimage = dimages.group(n, group)](auto bytes) {
                  using Vector = Lanes<T, bytes>;
                  for (int64_t i = 0; i < count; ++i) {
                    Vector gradient(terms.data() + i * kLanes), slopes[kRank];
                    for (const auto& [offset, weight, derivatives] : found[i]) {
                      Vector value(image + offset * kLanes);
                      for (int axis = 0; axis < kRank; ++axis)
                        slopes[axis].add_product(derivatives[axis], value);
                      T* total = dimage + offset * kLanes;
                      Vector(total).add_product(weight, gradient).store(total);
                    }
                    for (int axis = 0; axis < kRank; ++axis) {
                      T* total = rates.data() + (i * kRank + axis) * kLanes;
                      Vector(total).add_product(slopes[axis], gradient).store(total);
                    }
                  }
                });
          }
          for (int64_t i = 0; mask[1] && i < count * kRank; ++i) {
            const T* parts = rates.data() + i * kLanes;
            dpoints.data()[start + i] = std::accumulate(parts, parts + kLanes, T(0));
          }
        }
      }
    });
    if (mask[0]) dimages.store(Written<T>(dx).data());
  });
}

}  // namespace

Work GridSampler2D(const Tensor& x, const Tensor& grid, int64_t mode, int64_t padding,
                   bool align_corners, const Tensor& out) {
  return sample<2>(check_sampling(x, grid, mode, padding, align_corners, out), x, grid, out);
}

Work GridSampler3D(const Tensor& x, const Tensor& grid, int64_t mode, int64_t padding,
                   bool align_corners, const Tensor& out) {
  return sample<3>(check_sampling(x, grid, mode, padding, align_corners, out), x, grid, out);
}

Work GridSampler2DBackward(const Tensor& dy, const Tensor& x, const Tensor& grid, int64_t mode,
                           int64_t padding, bool align_corners, const Ints& mask, const Tensor& dx,
                           const Tensor& dgrid) {
  Sampler sampler = check_sampling(x, grid, mode, padding, align_corners, dy);
  return sample_backward<2>(sampler, dy, x, grid, mask, dx, dgrid);
}

Work GridSampler3DBackward(const Tensor& dy, const Tensor& x, const Tensor& grid, int64_t mode,
                           int64_t padding, bool align_corners, const Ints& mask, const Tensor& dx,
                           const Tensor& dgrid) {
  Sampler sampler = check_sampling(x, grid, mode, padding, align_corners, dy);
  return sample_backward<3>(sampler, dy, x, grid, mask, dx, dgrid);
}

Work AffineGrid(const Tensor& theta, const Ints& size, bool align_corners, const Tensor& out) {
  require(size.size() == 4 || size.size() == 5, "size must have 4 or 5 items");
  Ints sizes = size.slice(2);
  int64_t rank = sizes.size();
  check_same_dtype(theta, out);
  check_shape(theta, {size[0], rank, rank + 1});
  check_shape(out, Ints{size[0]} + sizes + Ints{rank});
  return [=] {
    auto coordinate = [&](int64_t axis, int64_t index) {
      return float(2 * index + 1 - sizes[axis]) / std::max<int64_t>(sizes[axis] - align_corners, 1);
    };
    int64_t width = sizes.back(), rows = sizes.slice(0, -1).product();
    const float* matrices = read<float>(theta);
    Written<float> result(out);
    parallel_for(size[0] * rows, width * rank, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t k = 0; k < rank; ++k) {
          const float* m = matrices + (row / rows * rank + k) * (rank + 1);
          float shift = m[rank] + m[1] * coordinate(rank - 2, row % sizes[rank - 2]);
          if (rank == 3) shift += m[2] * coordinate(0, row % rows / sizes[1]);
          float* line = result.data() + row * width * rank + k;
          for (int64_t i = 0; i < width; ++i)
            line[i * rank] = m[0] * coordinate(rank - 1, i) + shift;
        }
      }
    });
  };
}

}  // namespace emu::ops
