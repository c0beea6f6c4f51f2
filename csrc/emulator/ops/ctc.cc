// Connectionist temporal classification (Graves et al., 2006).
#include "emulator/engine/indexing.h"
#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

template <class T>
T log_sum(T a, T b, T c) {
  T top = std::max(a, std::max(b, c));
  if (top == -INFINITY) return top;
  return top + std::log(std::exp(a - top) + std::exp(b - top) + std::exp(c - top));
}

// The arguments that the loss and its gradient share. Making one checks them.
struct Problem {
  Problem(const Tensor& log_probs, const Tensor& targets, const Ints& steps, const Ints& lengths,
          int64_t blank)
      : steps(steps), lengths(lengths), blank(blank) {
    require(log_probs.rank() == 3 && log_probs.size(0) > 0, "logProbs must have shape (T, N, C)");
    time = log_probs.size(0), batch = log_probs.size(1), classes = log_probs.size(2);
    require(blank >= 0 && blank < classes, "blank is out of range");
    require(steps.size() == batch && lengths.size() == batch, "each sequence needs two lengths");
    int64_t total = 0;
    for (int64_t n = 0; n < batch; total += lengths[n++]) {
      require(steps[n] >= 1 && steps[n] <= time && lengths[n] >= 1, "a length is out of range");
      longest = std::max(longest, lengths[n]);
      starts.push_back(targets.rank() == 2 ? n * targets.size(1) : total);
    }
    require(targets.rank() == 2 ? targets.size(0) == batch && targets.size(1) >= longest
                                : targets.shape == Ints{total},
            "targets of shape ", targets.shape, " do not fit their lengths");
  }

  // The classes of sequence n's states: its targets, with blanks around each.
  std::vector<int64_t> states(const int64_t* targets, int64_t n) const {
    std::vector<int64_t> result(2 * lengths[n] + 1, blank);
    for (int64_t i = 0; i < lengths[n]; ++i) {
      result[2 * i + 1] = checked_index(targets[starts[n] + i], classes, Bounds::Trusted);
    }
    return result;
  }

  Ints steps, lengths, starts;
  int64_t blank, time, batch, classes, longest = 0;
};

// One step of the recursion, forwards in time with direction 1 and backwards with -1. A null `from`
// starts it.
template <class T>
void advance(const std::vector<int64_t>& states, int direction, const T* log_p, const T* from,
             T* to) {
  const int64_t count = states.size();
  for (int64_t i = 0; i < count; ++i) {
    int64_t s = direction > 0 ? i : count - 1 - i;
    T before = i < 2 ? 0 : -INFINITY;
    if (from) {
      bool skips = i >= 2 && states[s] != states[s - 2 * direction];
      before = log_sum<T>(from[s], i >= 1 ? from[s - direction] : -INFINITY,
                          skips ? from[s - 2 * direction] : -INFINITY);
    }
    to[s] = before + log_p[states[s]];
  }
}

}  // namespace

Work CtcLoss(const Tensor& log_probs, const Tensor& targets, const Ints& steps, const Ints& lengths,
             int64_t blank, bool zero_infinity, const Tensor& loss, const Tensor& log_alpha) {
  Problem ctc(log_probs, targets, steps, lengths, blank);
  const int64_t width = (2 * ctc.longest + 8) / 8 * 8;
  check_same_dtype(log_probs, loss, log_alpha);
  check_shape(loss, {ctc.batch});
  check_shape(log_alpha, {ctc.batch, ctc.time, width});
  return typed<kFloating>(log_probs.dtype, [=](auto zero) {
    using T = decltype(zero);
    const T* log_p = read<T>(log_probs);
    const int64_t* labels = read<int64_t>(targets);
    Written<T> losses(loss), alphas(log_alpha);
    parallel_for(ctc.batch, 16 * ctc.time * width, [&](int64_t begin, int64_t end) {
      for (int64_t n = begin; n < end; ++n) {
        std::vector<int64_t> states = ctc.states(labels, n);
        T *first = alphas.data() + n * ctc.time * width, *row = nullptr;
        std::fill_n(first, ctc.time * width, -INFINITY);
        for (int64_t t = 0; t < steps[n]; row = first + t++ * width) {
          advance(states, 1, log_p + (t * ctc.batch + n) * ctc.classes, row, first + t * width);
        }
        T value = -log_sum<T>(row[states.size() - 1], row[states.size() - 2], -INFINITY);
        losses.data()[n] = zero_infinity && std::isinf(value) ? 0 : value;
      }
    });
  });
}

// As in PyTorch, the result is the gradient with respect to the logits behind `log_probs`.
Work CtcLossBackward(const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
                     const Ints& steps, const Ints& lengths, const Tensor& loss,
                     const Tensor& log_alpha, int64_t blank, bool zero_infinity,
                     const Tensor& out) {
  Problem ctc(log_probs, targets, steps, lengths, blank);
  check_same_dtype(log_probs, grad, loss, log_alpha, out);
  check_shape(grad, {ctc.batch});
  check_shape(loss, {ctc.batch});
  check_same_shape(log_probs, out);
  const int64_t width = log_alpha.size(-1);
  check_shape(log_alpha, {ctc.batch, ctc.time, width});
  require(width > 2 * ctc.longest, "logAlpha is too narrow");
  return typed<kFloating>(log_probs.dtype, [=](auto zero) {
    using T = decltype(zero);
    const T *log_p = read<T>(log_probs), *alphas = read<T>(log_alpha);
    const T *losses = read<T>(loss), *scales = read<T>(grad);
    const int64_t* labels = read<int64_t>(targets);
    Written<T> result(out);
    parallel_for(ctc.batch, ctc.time * (16 * width + ctc.classes), [&](int64_t begin, int64_t end) {
      for (int64_t n = begin; n < end; ++n) {
        std::vector<int64_t> states = ctc.states(labels, n);
        std::vector<T> beta(states.size()), later(states.size());
        for (int64_t t = ctc.time - 1; t >= 0; --t, beta.swap(later)) {
          int64_t at = (t * ctc.batch + n) * ctc.classes;
          const T *row = log_p + at, *alpha = alphas + (n * ctc.time + t) * width;
          T* to = result.data() + at;
          if (t >= steps[n] || (zero_infinity && losses[n] == INFINITY)) {
            std::fill_n(to, ctc.classes, 0);
            continue;
          }
          advance(states, -1, row, t + 1 < steps[n] ? later.data() : nullptr, beta.data());
          vectorized_for<T>([=, count = ctc.classes, scale = scales[n]] {
#pragma GCC ivdep
            for (int64_t c = 0; c < count; ++c) to[c] = scale * std::exp(row[c]);
          });
          for (size_t s = 0; s < states.size(); ++s) {
            to[states[s]] -= scales[n] * std::exp(alpha[s] + beta[s] + losses[n] - row[states[s]]);
          }
        }
      }
    });
  });
}

}  // namespace emu::ops
