// Max and average pooling, with windows that are given or adaptive.
#include "emulator/engine/lanes.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/resample.h"

namespace emu::ops {
namespace {

// The part of one window that lies in the image, and its extent if the padding counts.
struct Span {
  int64_t begin;
  int64_t end;
  int64_t padded;
};
using Axis = std::vector<Span>;
using Axes = std::vector<Axis>;

// An attribute has one item, or one for each axis.
int64_t item(const Ints& values, int64_t axis, int64_t rank) {
  require(values.size() == 1 || values.size() == rank, values, " must have 1 or ", rank, " items");
  return values[values.size() == 1 ? 0 : axis];
}

void check_image(const Tensor& x, const Tensor& pooled) {
  check_same_dtype(x, pooled);
  require(x.format == pooled.format, "the input and the result differ in format");
  require(x.shape.slice(1).product() > 0, "only the first axis of ", x.shape, " may be empty");
}

void check_pooled(const Tensor& x, const Axes& axes, const Tensor& pooled) {
  Ints shape = x.shape.slice(0, -int64_t(axes.size()));
  for (const Axis& axis : axes) shape.push_back(axis.size());
  check_shape(pooled, shape);
}

Axes sliding(const Tensor& x, int64_t rank, const Ints& kernel, const Ints& strides,
             const Ints& paddings, bool ceil_mode, const Tensor& pooled) {
  check_image(x, pooled);
  Axes axes(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t size = x.size(axis - rank), extent = item(kernel, axis, rank);
    int64_t stride = item(strides.empty() ? kernel : strides, axis, rank);
    int64_t padding = item(paddings, axis, rank);
    require(extent > 0 && stride > 0, "the kernel and the strides must be positive");
    require(padding >= 0 && padding <= extent / 2, "the padding must be at most half the kernel");
    int64_t last = size + padding - extent + (ceil_mode ? stride - 1 : 0);
    for (int64_t start = -padding; start <= last && start < size; start += stride) {
      axes[axis].push_back({std::max<int64_t>(start, 0), std::min(start + extent, size),
                            std::min(extent, size + padding - start)});
    }
    require(!axes[axis].empty(), "the kernel ", kernel, " does not fit into ", x.shape);
  }
  check_pooled(x, axes, pooled);
  return axes;
}

Axes adaptive(const Tensor& x, int64_t rank, const Ints& counts, const Tensor& pooled) {
  check_image(x, pooled);
  require(counts.size() == rank, "outputSize must have ", rank, " items");
  Axes axes(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t size = x.size(axis - rank), count = counts[axis];
    require(count > 0, "outputSize must be positive");
    for (int64_t i = 0; i < count; ++i) {
      int64_t begin = i * size / count, end = ((i + 1) * size + count - 1) / count;
      axes[axis].push_back({begin, end, end - begin});
    }
  }
  check_pooled(x, axes, pooled);
  return axes;
}

// A `divisor` of 0 stands for the size of each window.
std::vector<Taps> averages(const Tensor& x, const Axes& axes, bool counts_padding = false,
                           int64_t divisor = 0) {
  std::vector<Taps> maps;
  for (const Axis& axis : axes) {
    Taps& taps = maps.emplace_back(x.size(int64_t(maps.size()) - int64_t(axes.size())));
    for (auto [begin, end, padded] : axis) {
      int64_t share = counts_padding ? padded : end - begin;
      if (divisor != 0) share = maps.size() == 1 ? divisor : 1;
      taps.start_result();
      for (int64_t i = begin; i < end; ++i) taps.add(i, 1.0 / share);
    }
  }
  return maps;
}

Work average_backward(const Tensor& dy, const Tensor& x, std::vector<Taps> maps, const Tensor& dx) {
  check_same_dtype(x, dx);
  check_same_shape(x, dx);
  require(x.numel() != 0, "the input is empty");
  return resample(dy, std::move(maps), true, dx);
}

void check_keeps_dtype(int64_t cube_math_type) {
  require(cube_math_type == 0, "only cubeMathType 0 is emulated");
}

void check_indices(const Tensor& x, const Tensor& pooled, const Tensor& indices) {
  check_same_shape(pooled, indices);
  require(x.shape.slice(-3).product() <= INT32_MAX, "the indices would not fit into int32");
}

void check_undilated(const Ints& dilation) {
  for (int axis = 0; axis < 3; ++axis) require(item(dilation, axis, 3) == 1, "dilation must be 1");
}

// The first maximum of each window, in interleaved planes. `in` starts at element `origin`.
void find_maxima(const float* in, int64_t origin, const Span* layers, int64_t layer_count,
                 const Axis& rows, const Axis& columns, int64_t height, int64_t width,
                 float* values, int32_t* indices) {
  vectorized([=, &rows, &columns]() mutable {
    for (const Span* layer = layers; layer < layers + layer_count; ++layer) {
      for (Span row : rows) {
        for (Span column : columns) {
          float best[kLanes];
          int32_t where[kLanes];
          int32_t corner = (layer->begin * height + row.begin) * width + column.begin;
#pragma omp simd
          for (int lane = 0; lane < kLanes; ++lane) best[lane] = -INFINITY, where[lane] = corner;
          for (int64_t d = layer->begin; d < layer->end; ++d) {
            for (int64_t h = row.begin; h < row.end; ++h) {
              int32_t line = (d * height + h) * width;
              for (int32_t at = line + column.begin; at < line + column.end; ++at) {
                const float* candidates = in + (at - origin) * kLanes;
#pragma omp simd
                for (int lane = 0; lane < kLanes; ++lane) {
                  float value = candidates[lane];
                  bool better = (value > best[lane]) | (value != value);
                  best[lane] = better ? value : best[lane];
                  where[lane] = better ? at : where[lane];
                }
              }
            }
          }
#pragma omp simd
          for (int lane = 0; lane < kLanes; ++lane) {
            values[lane] = best[lane], indices[lane] = where[lane];
          }
          values += kLanes, indices += kLanes;
        }
      }
    }
  });
}

Work maxima(const Tensor& x, Axes axes, const Tensor& out, const Tensor& indices) {
  check_indices(x, out, indices);
  // Planes are taken in bands of their first axis, which should not be a flat image's depth.
  Ints sizes = x.shape.slice(-3);
  if (sizes[0] == 1 && axes[0].size() == 1) {
    std::swap(axes[0], axes[1]);
    std::swap(sizes[0], sizes[1]);
  }
  return [=] {
    constexpr int64_t kBandElements = 1024;
    const Axis& layers = axes[0];
    int64_t in_size = sizes.product(), in_layer = in_size / sizes[0], planes = x.numel() / in_size;
    int64_t count = layers.size(), out_layer = axes[1].size() * axes[2].size();
    int64_t band =
        std::clamp<int64_t>(kBandElements * count / in_size, std::min<int64_t>(4, count), count);
    int64_t bands = (count + band - 1) / band, deepest = 0;
    auto stop = [&](int64_t first) { return std::min(first + band, count); };
    for (int64_t first = 0; first < count; first += band) {
      deepest = std::max(deepest, layers[stop(first) - 1].end - layers[first].begin);
    }
    const float* source = read<float>(x);
    Written<float> values(out);
    Tensor places = indices.is_contiguous() ? indices : scratch(indices.shape, DType::Int32);
    int64_t tasks = (planes + kLanes - 1) / kLanes * bands;
    parallel_for(tasks, deepest * in_layer * kLanes, [&](int64_t begin, int64_t end) {
      LaneBuffer<float> in(deepest * in_layer), best(band * out_layer);
      LaneBuffer<int32_t> where(band * out_layer);
      for (int64_t task = begin; task < end; ++task) {
        int64_t plane = task / bands * kLanes, used = std::min(kLanes, planes - plane);
        int64_t first = task % bands * band, taken = stop(first) - first;
        int64_t origin = layers[first].begin * in_layer;
        in.load(source + plane * in_size + origin, in_size, used,
                layers[stop(first) - 1].end * in_layer - origin);
        find_maxima(in.data(), origin, &layers[first], taken, axes[1], axes[2], sizes[1], sizes[2],
                    best.data(), where.data());
        int64_t at = (plane * count + first) * out_layer;
        best.store(values.data() + at, count * out_layer, used, taken * out_layer);
        where.store(places.data<int32_t>() + at, count * out_layer, used, taken * out_layer);
      }
    });
    if (!indices.is_contiguous()) copy(indices, places);
  };
}

Work maxima_backward(const Tensor& dy, const Tensor& x, const Tensor& indices, const Tensor& dx) {
  check_indices(x, dy, indices);
  check_same_dtype(x, dx);
  check_same_shape(x, dx);
  return [=] {
    int64_t in_size = x.shape.slice(-3).product(), out_size = dy.shape.slice(-3).product();
    const float* gradients = read<float>(dy);
    const int32_t* places = dense(indices, DType::Int32).data<int32_t>();
    Written<float> result(dx);
    parallel_for(x.numel() / in_size, in_size, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        float* totals = result.data() + plane * in_size;
        std::fill_n(totals, in_size, 0.f);
        for (int64_t i = plane * out_size; i < (plane + 1) * out_size; ++i) {
          if (places[i] < 0 || places[i] >= in_size) fail("index ", places[i], " is out of range");
          totals[places[i]] += gradients[i];
        }
      }
    });
  };
}

}  // namespace

Work AvgPool2d(const Tensor& self, const Ints& kernel, const Ints& strides, const Ints& padding,
               bool ceil_mode, bool counts_padding, int64_t divisor, int64_t cube_math_type,
               const Tensor& out) {
  check_keeps_dtype(cube_math_type);
  Axes axes = sliding(self, 2, kernel, strides, padding, ceil_mode, out);
  return resample(self, averages(self, axes, counts_padding, divisor), false, out);
}

Work AvgPool2dBackward(const Tensor& dy, const Tensor& self, const Ints& kernel,
                       const Ints& strides, const Ints& padding, bool ceil_mode,
                       bool counts_padding, int64_t divisor, int64_t cube_math_type,
                       const Tensor& dx) {
  check_keeps_dtype(cube_math_type);
  Axes axes = sliding(self, 2, kernel, strides, padding, ceil_mode, dy);
  return average_backward(dy, self, averages(self, axes, counts_padding, divisor), dx);
}

Work AvgPool3d(const Tensor& self, const Ints& kernel, const Ints& strides, const Ints& padding,
               bool ceil_mode, bool counts_padding, int64_t divisor, const Tensor& out) {
  Axes axes = sliding(self, 3, kernel, strides, padding, ceil_mode, out);
  for (int axis = 0; axis < 3; ++axis) {
    require(item(kernel, axis, 3) <= self.size(axis - 3), "the kernel is larger than the input");
  }
  return resample(self, averages(self, axes, counts_padding, divisor), false, out);
}

Work AvgPool3dBackward(const Tensor& dy, const Tensor& self, const Ints& kernel,
                       const Ints& strides, const Ints& padding, bool ceil_mode,
                       bool counts_padding, int64_t divisor, const Tensor& dx) {
  Axes axes = sliding(self, 3, kernel, strides, padding, ceil_mode, dy);
  return average_backward(dy, self, averages(self, axes, counts_padding, divisor), dx);
}

Work AdaptiveAvgPool2d(const Tensor& self, const Ints& size, const Tensor& out) {
  return resample(self, averages(self, adaptive(self, 2, size, out)), false, out);
}

Work AdaptiveAvgPool2dBackward(const Tensor& dy, const Tensor& self, const Tensor& dx) {
  return average_backward(dy, self, averages(self, adaptive(self, 2, dy.shape.slice(-2), dy)), dx);
}

Work AdaptiveAvgPool3d(const Tensor& self, const Ints& size, const Tensor& out) {
  return resample(self, averages(self, adaptive(self, 3, size, out)), false, out);
}

Work AdaptiveAvgPool3dBackward(const Tensor& dy, const Tensor& self, const Tensor& dx) {
  return average_backward(dy, self, averages(self, adaptive(self, 3, dy.shape.slice(-3), dy)), dx);
}

Work MaxPool3dWithArgmax(const Tensor& self, const Ints& kernel, const Ints& strides,
                         const Ints& padding, const Ints& dilation, bool ceil_mode,
                         const Tensor& out, const Tensor& indices) {
  check_undilated(dilation);
  return maxima(self, sliding(self, 3, kernel, strides, padding, ceil_mode, out), out, indices);
}

Work MaxPool3dWithArgmaxBackward(const Tensor& dy, const Tensor& self, const Tensor& indices,
                                 const Ints& kernel, const Ints& strides, const Ints& padding,
                                 const Ints& dilation, bool ceil_mode, const Tensor& dx) {
  check_undilated(dilation);
  sliding(self, 3, kernel, strides, padding, ceil_mode, dy);
  return maxima_backward(dy, self, indices, dx);
}

Work AdaptiveMaxPool3d(const Tensor& self, const Ints& size, const Tensor& out,
                       const Tensor& indices) {
  return maxima(self, adaptive(self, 3, size, out), out, indices);
}

Work AdaptiveMaxPool3dBackward(const Tensor& dy, const Tensor& self, const Tensor& indices,
                               const Tensor& dx) {
  adaptive(self, 3, dy.shape.slice(-3), dy);
  return maxima_backward(dy, self, indices, dx);
}

}  // namespace emu::ops
