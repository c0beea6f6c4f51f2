#include "emulator/engine/resample.h"

#include <utility>

#include "emulator/engine/dense.h"
#include "emulator/engine/lanes.h"
#include "emulator/engine/parallel.h"

namespace emu {
namespace {

constexpr int64_t kCachedElements = 16384;

bool is_identity(const Taps& taps) {
  if (taps.inputs != taps.results()) return false;
  for (int64_t i = 0; i < taps.inputs; ++i) {
    if (taps.first[i] != i || taps.ends[i + 1] != i + 1 || taps.weights[i] != 1) return false;
  }
  return true;
}

// Maps the middle axis of [outer][taps.inputs][inner].
template <class T>
struct Step {
  // `width` is at least kLanes; the last vector of a row overlaps the one before it.
  void combine_rows(const T* from, T* to, int64_t width) const {
    vectorized_for<T>([=, count = taps->results(), first = taps->first.data(),
                       ends = taps->ends.data(), weight = weights.data()](auto bytes) {
      using Vector = Lanes<T, bytes>;
      for (int64_t i = 0; i < count; ++i) {
        int64_t begin = ends[i], end = ends[i + 1];
        for (int64_t next = 0; next < width; next += kLanes) {
          int64_t column = std::min(next, width - kLanes);
          const T* source = from + first[i] * width + column;
          Vector sum;
          for (int64_t k = begin; k < end; ++k, source += width) {
            sum.add_product(weight[k], Vector(source));
          }
          sum.store(to + i * width + column);
        }
      }
    });
  }

  bool interleaves() const { return inner < kLanes; }
  int64_t from_size() const { return taps->inputs * inner; }
  int64_t to_size() const { return taps->results() * inner; }

  void run(const T* from, T* to, int64_t planes, const LaneBuffer<T>& in,
           const LaneBuffer<T>& out) const {
    int64_t count = planes * outer;
    for (int64_t at = 0; at < count; at += interleaves() ? kLanes : 1) {
      if (interleaves()) {
        int64_t used = std::min(kLanes, count - at);
        in.load(from + at * from_size(), from_size(), used, from_size());
        combine_rows(in.data(), out.data(), inner * kLanes);
        out.store(to + at * to_size(), to_size(), used, to_size());
      } else {
        combine_rows(from + at * from_size(), to + at * to_size(), inner);
      }
    }
  }

  const Taps* taps;
  std::vector<T> weights;
  int64_t outer;  // Within one plane.
  int64_t inner;
};

// The last axis costs most, so it is mapped while the others are at their smallest.
template <class T>
std::vector<Step<T>> plan_steps(const std::vector<Taps>& axes, Ints shape, bool grows) {
  std::vector<Step<T>> steps;
  for (int64_t i = 0; i < shape.size(); ++i) {
    int64_t axis = grows ? shape.size() - 1 - i : i;
    const Taps& taps = axes[axis];
    if (is_identity(taps)) continue;
    steps.push_back({&taps, std::vector<T>(taps.weights.begin(), taps.weights.end()),
                     shape.slice(0, axis).product(), shape.slice(axis + 1).product()});
    shape[axis] = taps.results();
  }
  return steps;
}

template <class T>
void run(const Tensor& from, const std::vector<Taps>& axes, const Tensor& to) {
  Ints sizes;
  int64_t to_size = 1;
  for (const Taps& taps : axes) sizes.push_back(taps.inputs), to_size *= taps.results();
  int64_t from_size = sizes.product();
  std::vector<Step<T>> steps = plan_steps<T>(axes, sizes, to_size > from_size);
  if (steps.empty()) return copy(to, from);

  int64_t between = 0, interleaved = 0;
  for (const Step<T>& step : steps) {
    if (&step != &steps.back()) between = std::max(between, step.outer * step.to_size());
    if (step.interleaves()) interleaved = std::max({interleaved, step.from_size(), step.to_size()});
  }
  // A few planes at a time go through all the steps.
  int64_t planes = to.numel() / to_size, cost = std::max(from_size, to_size);
  int64_t batch = std::min(planes, between > kCachedElements ? 1 : kLanes);
  const T* source = read<T>(from);
  Written<T> target(to);
  parallel_for((planes + batch - 1) / batch, batch * cost, [&](int64_t begin, int64_t end) {
    int64_t vectors = batch * between / kLanes + 1;
    LaneBuffer<T> in(interleaved), out(interleaved), even(vectors);
    LaneBuffer<T> odd(steps.size() > 2 ? vectors : 0);
    for (int64_t plane = begin * batch; plane < std::min(end * batch, planes); plane += batch) {
      const T* current = source + plane * from_size;
      for (size_t i = 0; i < steps.size(); ++i) {
        T* next =
            i + 1 == steps.size() ? target.data() + plane * to_size : (i % 2 ? odd : even).data();
        steps[i].run(current, next, std::min(batch, planes - plane), in, out);
        current = next;
      }
    }
  });
}

// Whether each small plane has one result, which all of it makes.
bool pools_small_planes(const std::vector<Taps>& axes) {
  constexpr int64_t kMostTerms = 256;
  int64_t terms = 1;
  for (const Taps& taps : axes) {
    if (taps.results() != 1 || taps.ends[1] != taps.inputs) return false;
    terms *= taps.inputs;
  }
  return terms <= kMostTerms;
}

// Those maps as one over the flattened plane, whose rows are too short to map one by one.
Taps flattened(const std::vector<Taps>& axes) {
  std::vector<double> products = {1};
  for (const Taps& taps : axes) {
    for (double product : std::exchange(products, {})) {
      for (double weight : taps.weights) products.push_back(product * weight);
    }
  }
  Taps flat(products.size());
  flat.start_result();
  for (int64_t i = 0; i < flat.inputs; ++i) flat.add(i, products[i]);
  return flat;
}

}  // namespace

void Taps::add(int64_t input, double weight) {
  int64_t terms = ends.back() - ends[results() - 1];
  if (terms == 0) first.back() = input;
  if (input < first.back() + terms) {
    weights.back() += weight;
  } else {
    weights.push_back(weight);
    ++ends.back();
  }
}

Taps Taps::transposed() const {
  Taps result(results());
  int64_t oldest = 0;
  auto stop = [&](int64_t i) { return first[i] + ends[i + 1] - ends[i]; };
  for (int64_t input = 0; input < inputs; ++input) {
    result.start_result();
    while (oldest < results() && stop(oldest) <= input) ++oldest;
    for (int64_t i = oldest; i < results() && first[i] <= input && input < stop(i); ++i) {
      result.add(i, weights[ends[i] + input - first[i]]);
    }
  }
  return result;
}

Work resample(const Tensor& from, std::vector<Taps> axes, bool backward, const Tensor& to) {
  if (pools_small_planes(axes)) axes = {flattened(axes)};
  if (backward) {
    for (Taps& taps : axes) taps = taps.transposed();
  }
  return typed<kFloating>(from.dtype, [=](auto zero) {
    if (to.numel() != 0) run<decltype(zero)>(from, axes, to);
  });
}

}  // namespace emu
