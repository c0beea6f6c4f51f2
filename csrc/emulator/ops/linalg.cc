// Factorisations and solvers of real matrices.
#include "emulator/engine/gemm.h"
#include "emulator/engine/operator.h"
#include "emulator/engine/transpose.h"

namespace emu::ops {
namespace {

// Rows are eliminated so many at a time, which leaves most of the work to matrix products.
constexpr int64_t kPanel = 12;

template <class T>
void add_scaled(T* to, T factor, const T* from, int64_t count) {
  vectorized([=] {
#pragma GCC ivdep
    for (int64_t j = 0; j < count; ++j) to[j] += factor * from[j];
  });
}

// A row-major matrix.
template <class T>
struct Grid {
  Grid(int64_t m, int64_t n) : rows(m), columns(n), values(m * n) {}
  static Grid identity(int64_t m, int64_t n) {
    Grid x(m, n);
    for (int64_t i = 0; i < std::min(m, n); ++i) x[i][i] = 1;
    return x;
  }

  T* operator[](int64_t row) { return values.data() + row * columns; }
  // These two work from the column `first` on.
  void add_row(int64_t to, T factor, int64_t from, int64_t first = 0) {
    add_scaled((*this)[to] + first, factor, (*this)[from] + first, columns - first);
  }
  void divide_row(int64_t row, T divisor, int64_t first = 0) {
    vectorized([=, x = (*this)[row] + first, count = columns - first] {
      for (int64_t j = 0; j < count; ++j) x[j] /= divisor;
    });
  }
  Matrix<T> from(int64_t row, int64_t column) { return {(*this)[row] + column, columns}; }
  // Subtracts a b, over `depth` terms, from `height` rows at `top`, from the column `left` on.
  void subtract(int64_t top, int64_t height, int64_t left, Matrix<T> a, Matrix<T> b,
                int64_t depth) {
    Grid negated(height, depth);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t k = 0; k < depth; ++k) negated[i][k] = -*a.from(i, k).data;
    }
    gemm(height, columns - left, depth, negated.from(0, 0), b, (*this)[top] + left, columns, true);
  }
  void swap_rows(int64_t a, int64_t b) {
    if (a == b) return;
    vectorized([x = (*this)[a], y = (*this)[b], n = columns] { std::swap_ranges(x, x + n, y); });
  }
  Grid transposed() {
    Grid x(columns, rows);
    transpose(x[0], rows, (*this)[0], columns, rows, columns);
    return x;
  }

  int64_t rows, columns;
  std::vector<T> values;
};

// Maps each matrix of the inputs to results, whose leading values go to the outputs that exist.
template <class Solve>
Work per_matrix(const Tensors& inputs, const Tensors& outputs, Solve solve) {
  for (const Tensor& x : inputs) require(!is_complex(x.dtype), "complex matrices are not emulated");
  return typed<kFloating>(inputs[0].dtype, [=](auto zero) {
    using T = decltype(zero);
    int64_t count = inputs[0].shape.slice(0, -2).product();
    Tensors sources, staged;
    for (const Tensor& x : inputs) sources.push_back(dense(x, kDTypeOf<T>));
    for (const Tensor& x : outputs) staged.push_back(scratch(x.shape, kDTypeOf<T>));
    int64_t cost = inputs[0].size(-2) * inputs[0].size(-1) * inputs[0].size(-1);
    parallel_for(count, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        std::vector<Grid<T>> grids;
        for (const Tensor& x : sources) {
          auto& values = grids.emplace_back(x.size(-2), x.size(-1)).values;
          std::copy_n(x.data<T>() + index * values.size(), values.size(), values.begin());
        }
        auto results = solve(grids);
        for (size_t i = 0; i < staged.size(); ++i) {
          int64_t size = staged[i].numel() / count;
          std::copy_n(results[i].values.begin(), size, staged[i].data<T>() + index * size);
        }
      }
    });
    for (size_t i = 0; i < staged.size(); ++i) copy(outputs[i], staged[i]);
  });
}

void check_square(const Tensor& x) {
  require(x.rank() >= 2 && x.size(-1) == x.size(-2), "shape ", x.shape, " is not square");
}

// Replaces `a` by its factors L, without the unit diagonal, and U. b undergoes the same swaps of
// rows, whose sign is returned.
template <class T>
T factorize(Grid<T>& a, Grid<T>& b) {
  T sign = 1;
  for (int64_t top = 0, n = a.rows; top < n; top += kPanel) {
    const int64_t end = std::min(top + kPanel, n);
    Grid<T> panel(end - top, n - top);  // Its rows are a's columns, along which the work runs.
    transpose(panel[0], panel.columns, a[top] + top, n, panel.columns, panel.rows);
    for (int64_t k = 0; k < panel.rows; ++k) {
      int64_t pivot = k;
      T largest = std::abs(panel[k][k]);
      for (int64_t i = k + 1; i < panel.columns; ++i) {
        // Marked rare so that it stays a branch, and no comparison waits for the one before.
        if (__builtin_expect(std::abs(panel[k][i]) > largest, false)) {
          pivot = i;
          largest = std::abs(panel[k][i]);
        }
      }
      if (pivot != k) sign = -sign;
      a.swap_rows(top + k, top + pivot);
      b.swap_rows(top + k, top + pivot);
      for (int64_t j = 0; j < panel.rows; ++j) std::swap(panel[j][k], panel[j][pivot]);
      if (panel[k][k] == 0) continue;
      panel.divide_row(k, panel[k][k], k + 1);
      for (int64_t j = k + 1; j < panel.rows; ++j) panel.add_row(j, -panel[j][k], k, k + 1);
    }
    transpose<T>(a[top] + top, n, panel[0], panel.columns, panel.rows, panel.columns);
    for (int64_t k = top; k < end; ++k) {
      for (int64_t i = top; i < k; ++i) a.add_row(k, -a[k][i], i, end);
    }
    if (end < n) a.subtract(end, n - end, end, a.from(end, top), a.from(top, end), kPanel);
  }
  return sign;
}

// Replaces b by the solution of a x = b, reading one triangle of a. It halves the rows
// top..end, which makes the products large.
template <class T>
void substitute(Grid<T>& a, Grid<T>& b, bool upper, bool unit_diagonal, int64_t top, int64_t end) {
  if (end - top > kPanel) {
    const int64_t middle = top + (end - top + kPanel) / (2 * kPanel) * kPanel;
    const int64_t first = upper ? middle : top, second = upper ? top : middle;
    const int64_t solved = upper ? end - middle : middle - top, rest = end - top - solved;
    substitute(a, b, upper, unit_diagonal, first, first + solved);
    b.subtract(second, rest, 0, a.from(second, first), b.from(first, 0), solved);
    return substitute(a, b, upper, unit_diagonal, second, second + rest);
  }
  for (int64_t step = 0; step < end - top; ++step) {
    int64_t i = upper ? end - 1 - step : top + step;
    for (int64_t k = upper ? i + 1 : top; k < (upper ? end : i); ++k) b.add_row(i, -a[i][k], k);
    if (unit_diagonal) continue;
    require(a[i][i] != 0, "a matrix is singular");
    b.divide_row(i, a[i][i]);
  }
}

// Householder reflections with LAPACK's signs. `a` becomes R; returns Q's first `width` columns.
template <class T>
Grid<T> reflect(Grid<T>& a, int64_t width) {
  int64_t m = a.rows, count = std::min(m, a.columns);
  Grid<T> normals(count, m), q = Grid<T>::identity(m, width);
  auto apply = [&](Grid<T>& x, int64_t k) {
    std::vector<T> sums(x.columns - k);
    for (int64_t i = k; i < m; ++i) add_scaled(sums.data(), normals[k][i], x[i] + k, sums.size());
    for (int64_t i = k; i < m; ++i)
      add_scaled(x[i] + k, -2 * normals[k][i], sums.data(), sums.size());
  };
  for (int64_t k = 0; k < count; ++k) {
    long double squares = 0;  // Its range holds the square of any double.
    for (int64_t i = k + 1; i < m; ++i) squares += static_cast<long double>(a[i][k]) * a[i][k];
    double below = std::sqrt(squares);
    if (below == 0) continue;
    double head = a[k][k] + std::copysign(std::hypot(a[k][k], below), a[k][k]);
    double length = std::hypot(head, below);
    for (int64_t i = k; i < m; ++i) normals[k][i] = (i == k ? head : a[i][k]) / length;
    apply(a, k);
    for (int64_t i = k + 1; i < m; ++i) a[i][k] = 0;
  }
  for (int64_t k = count - 1; k >= 0; --k) apply(q, k);
  return q;
}

}  // namespace

Work Inverse(const Tensor& self, const Tensor& out) {
  check_square(self);
  check_same_shape(self, out);
  require(self.numel() > 0, "self is empty");
  return per_matrix({self}, {out}, [](auto& x) {
    auto result = x[0].identity(x[0].rows, x[0].rows);
    factorize(x[0], result);
    substitute(x[0], result, false, true, 0, result.rows);
    substitute(x[0], result, true, false, 0, result.rows);
    return std::array{std::move(result)};
  });
}

Work Slogdet(const Tensor& self, const Tensor& sign_out, const Tensor& log_out) {
  check_square(self);
  check_shape(sign_out, self.shape.slice(0, -2));
  check_same_shape(sign_out, log_out);
  return per_matrix({self}, {sign_out, log_out}, [](auto& x) {
    auto none = x[0].identity(x[0].rows, 0);
    Grid<double> sign(1, 1), logarithm(1, 1);
    sign[0][0] = factorize(x[0], none);
    for (int64_t i = 0; i < none.rows; ++i) {
      sign[0][0] *= (x[0][i][i] > 0) - (x[0][i][i] < 0);
      logarithm[0][0] += std::log(std::abs(x[0][i][i]));
    }
    return std::array{sign, logarithm};
  });
}

// CANN checks the shape of the last output, but does not write it.
Work TriangularSolve(const Tensor& self, const Tensor& a, bool upper, bool transpose,
                     bool unit_diagonal, const Tensor& x_out, const Tensor& m_out) {
  check_square(a);
  check_same_dtype(self, a, x_out, m_out);
  require(self.size(-2) == a.size(-1), "self and A have different row counts");
  require(!unit_diagonal || a.dtype == DType::Float32, "unitriangular needs float32");
  Ints batch = broadcast_shapes(self.shape.slice(0, -2), a.shape.slice(0, -2));
  check_shape(x_out, batch + self.shape.slice(-2));
  check_shape(m_out, batch + a.shape.slice(-2));
  Tensor matrix = (transpose ? a.transpose(-1, -2) : a).expand(m_out.shape);
  return per_matrix({matrix, self.expand(x_out.shape)}, {x_out}, [=](auto& x) {
    substitute(x[0], x[1], upper != transpose, unit_diagonal, 0, x[0].rows);
    return std::array{std::move(x[1])};
  });
}

// The modes are reduced (0), complete (1) and R alone (2).
Work LinalgQr(const Tensor& self, int64_t mode, const Tensor& q, const Tensor& r) {
  require(mode >= 0 && mode <= 2, "invalid mode ", mode);
  int64_t width = mode == 1 ? self.size(-2) : std::min(self.size(-2), self.size(-1));
  check_shape(q, mode == 2 ? Ints{0} : self.shape.with(-1, width));
  check_shape(r, self.shape.with(-2, width));
  return per_matrix({self}, {q, r}, [=](auto& x) {
    auto basis = reflect(x[0], width);
    return std::array{std::move(basis), std::move(x[0])};
  });
}

Work LinalgCholesky(const Tensor& self, bool upper, const Tensor& out) {
  check_square(self);
  check_same_shape(self, out);
  check_same_dtype(self, out);
  require(self.size(-1) <= 8192, "the matrices are larger than 8192");
  return per_matrix({upper ? self : self.transpose(-1, -2)}, {out}, [=](auto& x) {
    auto& u = x[0];
    for (int64_t i = 0; i < u.rows; ++i) {
      const int64_t top = i - i % kPanel;
      if (i == top) {
        u.subtract(i, std::min(kPanel, u.rows - i), i, u.from(0, i).transposed(), u.from(0, i), i);
      }
      for (int64_t k = top; k < i; ++k) u.add_row(i, -u[k][i], k, i);
      require(u[i][i] > 0, "a matrix is not positive definite");
      std::fill_n(u[i], i, 0);
      u.divide_row(i, std::sqrt(u[i][i]));
    }
    return std::array{upper ? std::move(u) : u.transposed()};
  });
}

}  // namespace emu::ops
