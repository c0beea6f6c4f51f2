// Losses over classes.
#include <numeric>

#include "emulator/engine/exponential.h"
#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/reduce.h"

namespace emu::ops {
namespace {

// In the order of aclnn's integer `reduction`.
enum class Reduce { None, Mean, Sum };

Reduce reduction_named(const char* name) {
  std::string text = name ? name : "mean";
  require(text == "none" || text == "mean" || text == "sum", "there is no reduction ", text);
  return text == "none" ? Reduce::None : text == "mean" ? Reduce::Mean : Reduce::Sum;
}

void check_classes(const Tensor& x, const Tensor& target, const Tensor& weight) {
  require(x.rank() == 2, "the input must have shape (N, C), not ", x.shape);
  check_shape(target, {x.size(0)});
  if (weight) check_shape(weight, {x.size(1)});
}

// Inside Work: the class and the weight of each row. An ignored row has class -1 and weight 0.
struct Targets {
  Targets(const Tensor& target, const Tensor& weight, int64_t count, int64_t ignore_index)
      : classes(target.numel(), -1), weights(target.numel()) {
    const int64_t* given = read<int64_t>(target);
    const float* by_class = read<float>(weight);
    for (size_t row = 0; row < classes.size(); ++row) {
      if (given[row] == ignore_index) continue;
      classes[row] = checked_index(given[row], count, Bounds::Trusted);
      total += weights[row] = by_class ? by_class[given[row]] : 1;
    }
  }

  void write_loss(const float* log_p, int64_t count, Reduce reduce, const Tensor& out) const {
    std::vector<float> losses(classes.size());
    for (size_t row = 0; row < classes.size(); ++row) {
      if (classes[row] >= 0) losses[row] = -weights[row] * log_p[row * count + classes[row]];
    }
    if (reduce == Reduce::None) {
      std::copy(losses.begin(), losses.end(), Written<float>(out).data());
    } else {
      double sum = std::accumulate(losses.begin(), losses.end(), 0.0);
      fill(out, reduce == Reduce::Mean ? sum / total : sum);
    }
  }

  // Minus the gradient with respect to the row's log probability of its class.
  float scale(const float* grad, int64_t row, Reduce reduce) const {
    if (classes[row] < 0) return 0;
    return weights[row] * grad[reduce == Reduce::None ? row : 0] /
           (reduce == Reduce::Mean ? total : 1);
  }

  std::vector<int64_t> classes;
  std::vector<float> weights;
  double total = 0;
};

void log_softmax(const float* x, int64_t count, float* out) {
  vectorized([=] {
    float largest = fold(
        x, count, -INFINITY, [](float v) { return v; },
        [](float a, float b) { return a > b ? a : b; });
    for (int64_t i = 0; i < count; ++i) out[i] = decay(x[i] - largest);
    float shift = std::log(fold(out, count, 0.0f, [](float v) { return v; }, std::plus<>()));
    for (int64_t i = 0; i < count; ++i) out[i] = x[i] - largest - shift;
  });
}

}  // namespace

// The z-loss is documented as having no effect.
Work CrossEntropyLoss(const Tensor& input, const Tensor& target, const Tensor& weight,
                      const char* reduction, int64_t ignore_index, double smoothing, double, bool,
                      const Tensor& loss, const Tensor& log_prob, const Tensor& zloss,
                      const Tensor& lse) {
  Reduce reduce = reduction_named(reduction);
  check_classes(input, target, weight);
  require(input.numel() > 0 && input.size(0) <= 200000, "N must be in 1..200000, and C positive");
  require(smoothing == 0, "label smoothing is not emulated");
  check_same_dtype(input, loss, log_prob, zloss, lse);
  check_same_shape(input, log_prob);
  check_shape(loss, {reduce == Reduce::None ? input.size(0) : 1});
  check_same_shape(loss, zloss);
  check_same_shape(target, lse);
  return [=] {
    int64_t count = input.size(1);
    Targets targets(target, weight, count, ignore_index);
    const float* x = read<float>(input);
    Written<float> log_p(log_prob);
    parallel_for(input.size(0), 4 * count, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        log_softmax(x + row * count, count, log_p.data() + row * count);
      }
    });
    targets.write_loss(log_p.data(), count, reduce, loss);
  };
}

Work CrossEntropyLossGrad(const Tensor& grad, const Tensor& log_prob, const Tensor& target,
                          const Tensor& weight, const Tensor&, const Tensor&, const char* reduction,
                          int64_t ignore_index, double smoothing, double, const Tensor& out) {
  Reduce reduce = reduction_named(reduction);
  check_classes(log_prob, target, weight);
  require(log_prob.numel() > 0, "logProb is empty");
  require(smoothing == 0, "labelSmoothing must be 0");
  check_same_dtype(log_prob, grad, out);
  check_same_shape(log_prob, out);
  check_shape(grad, reduce == Reduce::None ? target.shape : Ints());
  return [=] {
    int64_t count = log_prob.size(1);
    Targets targets(target, weight, count, ignore_index);
    const float *log_p = read<float>(log_prob), *grads = read<float>(grad);
    Written<float> result(out);
    parallel_for(log_prob.size(0), 2 * count, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        float scale = targets.scale(grads, row, reduce);
        float* to = result.data() + row * count;
        vectorized([=, from = log_p + row * count] {
#pragma GCC ivdep
          for (int64_t i = 0; i < count; ++i) to[i] = scale * std::exp(from[i]);
        });
        if (targets.classes[row] >= 0) to[targets.classes[row]] -= scale;
      }
    });
  };
}

}  // namespace emu::ops
