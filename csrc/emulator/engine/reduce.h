// Reductions over any axes of any view.
#pragma once

#include <memory>

#include "emulator/engine/cursor.h"
#include "emulator/engine/dense.h"
#include "emulator/engine/parallel.h"

namespace emu {

// Folds term(0), ..., term(count - 1) in independent lanes, which vectorises and rounds less than
// one running total. `combine` must be associative and commutative.
template <class Total, class Term, class Combine>
Total fold_terms(int64_t count, Total identity, Term term, Combine combine) {
  constexpr int64_t kLanes = 32;
  Total total = identity;
  int64_t i = 0;
  if (count >= kLanes / 2) {
    Total lanes[kLanes];
    auto absorb = [&](auto width, auto value) {
// Fewer than the lanes, so it is vectorised first, and then the totals stay in registers.
#pragma GCC unroll 4
      for (int64_t lane = 0; lane < decltype(width)::value; ++lane) {
        lanes[lane] = combine(lanes[lane], Total(value(lane)));
      }
    };
    auto halve = [&](auto width) {
      absorb(width, [&](int64_t lane) { return lanes[lane + width]; });
    };
    auto next = [&](int64_t lane) { return term(i + lane); };
    std::fill_n(lanes, kLanes, identity);
    for (; i + kLanes <= count; i += kLanes) absorb(std::integral_constant<int, kLanes>(), next);
    if (i + 16 <= count) absorb(std::integral_constant<int, 16>(), next), i += 16;
    halve(std::integral_constant<int, 16>());
    halve(std::integral_constant<int, 8>());
    halve(std::integral_constant<int, 4>());
    total = combine(combine(lanes[0], lanes[1]), combine(lanes[2], lanes[3]));
  }
  for (; i < count; ++i) total = combine(total, Total(term(i)));
  return total;
}

template <class T, class Total, class Transform, class Combine>
Total fold(const T* values, int64_t count, Total identity, Transform transform, Combine combine) {
  return fold_terms(count, identity, [=](int64_t i) { return transform(values[i]); }, combine);
}

// A tensor as a matrix of `results` by `terms`, walked in whichever order suits its memory.
struct Reduction {
  // `axes` are wrapped.
  Reduction(const Tensor& x, const Ints& axes, DType type);

  Cursor cursor;
  int64_t results = 1;
  int64_t terms = 1;
  bool terms_are_inner = true;
};

// Inside Work: totals[r] = the fold of transform(x) over `axes`, for each result r in row-major
// order. x is read as T; a wider Total keeps long sums accurate.
template <class T, class Total, class Transform, class Combine>
void reduce(const Tensor& x, const Ints& axes, Total* totals, Total identity, Transform transform,
            Combine combine) {
  const Reduction plan(x, axes, kDTypeOf<T>);
  const int64_t results = plan.results, terms = plan.terms;
  if (!plan.terms_are_inner) {
    return parallel_for(results, terms, [&](int64_t begin, int64_t end) {
      T spare[kBlock];
      for (int64_t at = begin; at < end; at += kBlock) {
        int64_t length = std::min(kBlock, end - at);
        Total* total = totals + at;
        std::fill_n(total, length, identity);
        for (int64_t term = 0; term < terms; ++term) {
          const T* row = plan.cursor.read(term * results + at, length, spare);
          vectorized_for<T>([=] {
#pragma GCC ivdep
            for (int64_t i = 0; i < length; ++i)
              total[i] = combine(total[i], Total(transform(row[i])));
          });
        }
      }
    });
  }
  // Folds `rows` neighbouring runs of `length` elements.
  auto fold_runs = [=](const T* values, int64_t rows, int64_t length, Total* into) {
    vectorized_for<T>([=] {
      for (int64_t row = 0; row < rows; ++row) {
        into[row] = fold(values + row * length, length, identity, transform, combine);
      }
    });
  };
  if (terms > 0 && terms <= kBlock) {
    return parallel_for(results, terms, [&](int64_t begin, int64_t end) {
      T spare[kBlock];
      for (int64_t at = begin, step = kBlock / terms; at < end; at += step) {
        int64_t rows = std::min(step, end - at);
        fold_runs(plan.cursor.read(at * terms, rows * terms, spare), rows, terms, totals + at);
      }
    });
  }
  // Long rows are cut into parts of a fixed size, so the result does not depend on the threads.
  constexpr int64_t kPart = 64 * kBlock;
  const int64_t parts = std::max<int64_t>((terms + kPart - 1) / kPart, 1);
  std::unique_ptr<Total[]> partial(parts > 1 ? new Total[results * parts] : nullptr);
  parallel_for(results * parts, std::min(terms, kPart), [&](int64_t begin, int64_t end) {
    T spare[kBlock];
    for (int64_t task = begin; task < end; ++task) {
      int64_t row = task / parts * terms, first = task % parts * kPart;
      Total total = identity;
      for (int64_t at = first, last = std::min(first + kPart, terms); at < last; at += kBlock) {
        int64_t length = std::min(kBlock, last - at);
        Total block;
        fold_runs(plan.cursor.read(row + at, length, spare), 1, length, &block);
        total = combine(total, block);
      }
      (parts > 1 ? partial[task] : totals[task]) = total;
    }
  });
  for (int64_t r = 0; parts > 1 && r < results; ++r) {
    totals[r] = fold(&partial[r * parts], parts, identity, [](Total t) { return t; }, combine);
  }
}

// The type to add many T in.
template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, float>, double, T>;

// The wrapped axes that `dims` names, or all axes if it is empty. Checks the shape of `out`.
Ints check_reduction(const Tensor& x, const Ints& dims, bool keep_dims, const Tensor& out);

}  // namespace emu
