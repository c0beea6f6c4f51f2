// Padding with a constant, or with the tensor's own elements.
//
// Except in the `pad` kernel's attribute, pairs of paddings run from the last axis backwards.
#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

Ints last_axis_first(const Ints& pairs) {
  Ints reversed;
  for (int64_t i = pairs.size() - 2; i >= 0; i -= 2) reversed = reversed + pairs.slice(i, i + 2);
  return reversed;
}

Ints negated(Ints pairs) {
  for (int64_t& amount : pairs) amount = -amount;
  return pairs;
}

void pad_constant(const Tensor& x, const Ints& pairs, const Scalar& value, const Tensor& out) {
  if (pairs.empty()) return void(copy(out, x));
  for (int64_t i = 0; i < pairs.size(); ++i) {
    // One side crops away more than all of x, which aclnn refuses.
    if (-pairs[i] > x.size(-1 - i / 2)) return void(fill(out, value.as(x.dtype)));
  }
  aclnn::ConstantPadNd(x, pairs, value.as(x.dtype), out);
}

void pad(const Tensor& x, const Ints& paddings, const Scalar& value, Output out) {
  pad_constant(x, last_axis_first(paddings), value, out.alloc());
}

void pad_grad(const Tensor& dout, const Ints& paddings, const Scalar&, Output dx) {
  if (dx) pad_constant(dout, negated(last_axis_first(paddings)), 0, dx.alloc());
}

// Elements of a padded axis that repeat the input's `first`, `first + step` and so on.
struct Run {
  int64_t start, length, first, step;

  // The elements of the input that it reads, in their own order.
  Tensor source(const Tensor& x, int64_t axis) const {
    return x.narrow(axis, step < 0 ? first - length + 1 : first, step == 0 ? 1 : length);
  }
};

struct Mode {
  using Forward = Tensor(const Tensor&, const Ints&, const Out&);
  using Backward = Tensor(const Tensor&, const Tensor&, const Ints&, const Out&);

  // Whether aclnn's operators take these paddings of x, which is [N, C, D, H, W].
  bool is_fused(const Tensor& x, const Ints& pairs) const {
    for (int64_t i = 0; i < pairs.size(); ++i) {
      if (pairs[i] < 0 || pairs[i] >= x.size(-1 - i / 2)) return false;
    }
    return dtypes.has(x.dtype) && x.size(-1) + pairs[0] + pairs[1] < row_limit;
  }

  std::vector<Run> runs(int64_t extent, int64_t before, int64_t after) const {
    std::vector<Run> found;
    for (int64_t at = 0; at < before + extent + after; ++at) {
      int64_t from = source(at - before, extent);
      Run* last = found.empty() ? nullptr : &found.back();
      if (last && last->length == 1 && std::abs(from - last->first) <= 1) {
        last->step = from - last->first;
      }
      if (last && from == last->first + last->length * last->step) {
        ++last->length;
      } else {
        found.push_back({at, 1, from, 1});
      }
    }
    return found;
  }

  // The index that a position outside 0..extent-1 repeats.
  int64_t (*source)(int64_t position, int64_t extent);
  Forward *planes, *volumes;
  Backward *planes_grad, *volumes_grad;
  DTypes dtypes = kAllTypes;
  int64_t row_limit = INT64_MAX;
};

Mode mode_named(const std::string& name) {
  using namespace aclnn;
  if (name == "reflect") {
    return {[](int64_t i, int64_t n) { return n - 1 - std::abs(n - 1 - std::abs(i)); },
            ReflectionPad2d, ReflectionPad3d, ReflectionPad2dBackward, ReflectionPad3dBackward};
  }
  if (name == "replicate") {
    return {[](int64_t i, int64_t n) { return std::clamp<int64_t>(i, 0, n - 1); }, ReplicationPad2d,
            ReplicationPad3d, ReplicationPad2dBackward, ReplicationPad3dBackward};
  }
  require(name == "circular", "unknown padding mode '", name, "'");
  return {[](int64_t i, int64_t n) { return (i % n + n) % n; },
          CircularPad2d,
          CircularPad3d,
          CircularPad2dBackward,
          CircularPad3dBackward,
          kFloats | DType::Int32,
          9088};
}

// Any paddings, an axis at a time, from copies of views.
Tensor pad_by_runs(Tensor x, const Ints& pairs, const Mode& mode) {
  for (int64_t i = 0, axis = x.rank() - 1; i < pairs.size(); i += 2, --axis) {
    if (pairs[i] == 0 && pairs[i + 1] == 0) continue;
    Tensor padded = empty(x.shape.with(axis, x.shape[axis] + pairs[i] + pairs[i + 1]), x.dtype);
    for (const Run& run : mode.runs(x.shape[axis], pairs[i], pairs[i + 1])) {
      Tensor source = run.source(x, axis);
      copy(padded.narrow(axis, run.start, run.length),
           run.step < 0 ? flip(source, {axis}) : source);
    }
    x = padded;
  }
  return x;
}

Tensor pad_by_runs_grad(Tensor dy, const Ints& pairs, const Mode& mode) {
  for (int64_t i = 0, axis = dy.rank() - 1; i < pairs.size(); i += 2, --axis) {
    if (pairs[i] == 0 && pairs[i + 1] == 0) continue;
    Tensor dx = zeros(dy.shape.with(axis, dy.shape[axis] - pairs[i] - pairs[i + 1]), dy.dtype);
    for (const Run& run : mode.runs(dx.shape[axis], pairs[i], pairs[i + 1])) {
      Tensor part = dy.narrow(axis, run.start, run.length), total = run.source(dx, axis);
      aclnn::Add(total, run.step < 0 ? flip(part, {axis}) : sum_to(part, total.shape), 1, total);
    }
    dy = dx;
  }
  return dy;
}

Tensor channels_first(const Tensor& x, const std::string& format) {
  return format == "NCDHW" ? x : x.movedim(-1, 1);
}

void pad3d(const Tensor& input, const Ints& pairs, const std::string& mode_name, double value,
           const std::string& format, Output out) {
  require(input.rank() == 5 && pairs.size() == 6, "x must have 5 axes, and 6 paddings");
  Ints shape = input.shape;
  for (int64_t i = 0; i < 6; ++i) shape[(format == "NCDHW" ? 4 : 3) - i / 2] += pairs[i];
  Tensor result = out.resize(shape).alloc();
  if (mode_name == "constant") {
    return pad_constant(input, format == "NCDHW" ? pairs : Ints{0, 0} + pairs, value, result);
  }
  if (result.numel() == 0) return;
  Tensor x = channels_first(input, format), y = channels_first(result, format);
  require(x.numel() > 0, "an empty tensor has no elements to repeat");
  for (int64_t i = 0; i < 6 && mode_name == "reflect"; ++i) {
    require(pairs[i] < x.size(-1 - i / 2), "paddings ", pairs, " reflect more than ", x.shape);
  }
  Mode mode = mode_named(mode_name);
  if (!mode.is_fused(x, pairs)) {
    copy(y, pad_by_runs(x, pairs, mode));
  } else if (x.shape[2] == 1) {
    mode.planes(x.select(2, 0), pairs.slice(0, 4), y.select(2, 0));
  } else {
    mode.volumes(x, pairs, y);
  }
}

void pad3d_grad(const Tensor& input, const Tensor& dout, const Ints& pairs,
                const std::string& mode_name, double, const std::string& format, Output out) {
  Tensor result = out.resize(input.shape).alloc();
  if (dout.numel() == 0) return void(fill(result, 0));
  if (mode_name == "constant") {
    return pad_constant(dout, negated(format == "NCDHW" ? pairs : Ints{0, 0} + pairs), 0, result);
  }
  Tensor dy = channels_first(dout, format), dx = channels_first(result, format);
  Mode mode = mode_named(mode_name);
  bool too_wide = dx.dtype == DType::BFloat16 && *std::max_element(pairs.begin(), pairs.end()) > 7;
  // These operators want the forward input only for its shape, and Paddle may have freed it.
  if (too_wide || !mode.is_fused(dx, pairs)) {
    copy(dx, pad_by_runs_grad(widen(dy), pairs, mode));
  } else if (Tensor x = empty_like(dx); dx.shape[2] == 1) {
    mode.planes_grad(dy.select(2, 0), x.select(2, 0), pairs.slice(0, 4), dx.select(2, 0));
  } else {
    mode.volumes_grad(dy, x, pairs, dx);
  }
}

}  // namespace

NPU_KERNEL(pad, pad, kAllTypes);
NPU_KERNEL(pad_grad, pad_grad, kAllTypes);
NPU_KERNEL(pad3d, pad3d, kAllTypes);
NPU_KERNEL(pad3d_grad, pad3d_grad, kAllTypes);

}  // namespace npu
