// Factorisations and solvers of real matrices, computed in double.
#include <numeric>

#include "emulator/engine/operator.h"

namespace emu::ops {
namespace {

// A row-major matrix.
struct Grid {
  Grid(int64_t m, int64_t n) : rows(m), columns(n), values(m * n) {}
  static Grid identity(int64_t m, int64_t n) {
    Grid x(m, n);
    for (int64_t i = 0; i < std::min(m, n); ++i) x[i][i] = 1;
    return x;
  }

  double* operator[](int64_t row) { return values.data() + row * columns; }
  void add_row(int64_t to, double factor, int64_t from) {
    for (int64_t j = 0; j < columns; ++j) (*this)[to][j] += factor * (*this)[from][j];
  }
  void swap_rows(int64_t a, int64_t b) {
    if (a != b) std::swap_ranges((*this)[a], (*this)[a + 1], (*this)[b]);
  }
  Grid transposed() {
    Grid x(columns, rows);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) x[j][i] = (*this)[i][j];
    }
    return x;
  }

  int64_t rows, columns;
  std::vector<double> values;
};
using Grids = std::vector<Grid>;

// Maps each matrix of the inputs to results, whose leading values go to the outputs that exist.
Work per_matrix(const Tensors& inputs, const Tensors& outputs, std::function<Grids(Grids)> solve) {
  for (const Tensor& x : inputs) require(!is_complex(x.dtype), "complex matrices are not emulated");
  return [=] {
    int64_t count = inputs[0].shape.slice(0, -2).product();
    Tensors sources, staged;
    for (const Tensor& x : inputs) sources.push_back(dense(x, DType::Float64));
    for (const Tensor& x : outputs) staged.push_back(scratch(x.shape, DType::Float64));
    int64_t cost = inputs[0].size(-2) * inputs[0].size(-1) * inputs[0].size(-1);
    parallel_for(count, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        Grids grids;
        for (const Tensor& x : sources) {
          auto& values = grids.emplace_back(x.size(-2), x.size(-1)).values;
          std::copy_n(x.data<double>() + index * values.size(), values.size(), values.begin());
        }
        grids = solve(std::move(grids));
        for (size_t i = 0; i < staged.size(); ++i) {
          int64_t size = staged[i].numel() / count;
          std::copy_n(grids[i].values.begin(), size, staged[i].data<double>() + index * size);
        }
      }
    });
    for (size_t i = 0; i < staged.size(); ++i) copy(outputs[i], staged[i]);
  };
}

void check_square(const Tensor& x) {
  require(x.rank() >= 2 && x.size(-1) == x.size(-2), "shape ", x.shape, " is not square");
}

// Makes `a` upper triangular by row operations that b undergoes too. Returns the swaps' sign.
double eliminate(Grid& a, Grid& b) {
  double sign = 1;
  for (int64_t k = 0; k < a.rows; ++k) {
    int64_t pivot = k;
    for (int64_t i = k; i < a.rows; ++i) {
      if (std::abs(a[i][k]) > std::abs(a[pivot][k])) pivot = i;
    }
    if (pivot != k) sign = -sign;
    a.swap_rows(k, pivot);
    b.swap_rows(k, pivot);
    for (int64_t i = k + 1; i < a.rows && a[k][k] != 0; ++i) {
      double factor = -a[i][k] / a[k][k];
      a.add_row(i, factor, k);
      b.add_row(i, factor, k);
    }
  }
  return sign;
}

// Replaces b by the solution of a x = b, reading one triangle of a.
void substitute(Grid& a, Grid& b, bool upper, bool unit_diagonal) {
  for (int64_t step = 0, n = a.rows; step < n; ++step) {
    int64_t i = upper ? n - 1 - step : step;
    for (int64_t k = upper ? i + 1 : 0; k < (upper ? n : i); ++k) b.add_row(i, -a[i][k], k);
    if (unit_diagonal) continue;
    require(a[i][i] != 0, "a matrix is singular");
    for (int64_t j = 0; j < b.columns; ++j) b[i][j] /= a[i][i];
  }
}

// Householder reflections with LAPACK's signs. `a` becomes R; returns Q's first `width` columns.
Grid reflect(Grid& a, int64_t width) {
  int64_t m = a.rows, count = std::min(m, a.columns);
  Grid normals(count, m), q = Grid::identity(m, width);
  auto apply = [&](Grid& x, int64_t k) {
    std::vector<double> sums(x.columns);
    for (int64_t i = k; i < m; ++i) {
      for (int64_t j = k; j < x.columns; ++j) sums[j] += normals[k][i] * x[i][j];
    }
    for (int64_t i = k; i < m; ++i) {
      for (int64_t j = k; j < x.columns; ++j) x[i][j] -= 2 * normals[k][i] * sums[j];
    }
  };
  for (int64_t k = 0; k < count; ++k) {
    double below = 0;
    for (int64_t i = k + 1; i < m; ++i) below = std::hypot(below, a[i][k]);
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
  return per_matrix({self}, {out}, [](Grids x) -> Grids {
    Grid result = Grid::identity(x[0].rows, x[0].rows);
    eliminate(x[0], result);
    substitute(x[0], result, true, false);
    return {result};
  });
}

Work Slogdet(const Tensor& self, const Tensor& sign_out, const Tensor& log_out) {
  check_square(self);
  check_shape(sign_out, self.shape.slice(0, -2));
  check_same_shape(sign_out, log_out);
  return per_matrix({self}, {sign_out, log_out}, [](Grids x) -> Grids {
    Grid none(x[0].rows, 0), sign(1, 1), logarithm(1, 1);
    sign[0][0] = eliminate(x[0], none);
    for (int64_t i = 0; i < none.rows; ++i) {
      sign[0][0] *= (x[0][i][i] > 0) - (x[0][i][i] < 0);
      logarithm[0][0] += std::log(std::abs(x[0][i][i]));
    }
    return {sign, logarithm};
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
  return per_matrix({matrix, self.expand(x_out.shape)}, {x_out}, [=](Grids x) -> Grids {
    substitute(x[0], x[1], upper != transpose, unit_diagonal);
    return {x[1]};
  });
}

// The modes are reduced (0), complete (1) and R alone (2).
Work LinalgQr(const Tensor& self, int64_t mode, const Tensor& q, const Tensor& r) {
  require(mode >= 0 && mode <= 2, "invalid mode ", mode);
  int64_t width = mode == 1 ? self.size(-2) : std::min(self.size(-2), self.size(-1));
  check_shape(q, mode == 2 ? Ints{0} : self.shape.with(-1, width));
  check_shape(r, self.shape.with(-2, width));
  return per_matrix({self}, {q, r}, [=](Grids x) -> Grids {
    Grid basis = reflect(x[0], width);
    return {basis, x[0]};
  });
}

Work LinalgCholesky(const Tensor& self, bool upper, const Tensor& out) {
  check_square(self);
  check_same_shape(self, out);
  check_same_dtype(self, out);
  require(self.size(-1) <= 8192, "the matrices are larger than 8192");
  return per_matrix({upper ? self.transpose(-1, -2) : self}, {out}, [=](Grids x) -> Grids {
    Grid lower(x[0].rows, x[0].rows);
    for (int64_t i = 0; i < lower.rows; ++i) {
      for (int64_t j = 0; j <= i; ++j) {
        double rest = x[0][i][j] - std::inner_product(lower[i], lower[i] + j, lower[j], 0.0);
        require(j < i || rest > 0, "a matrix is not positive definite");
        lower[i][j] = j < i ? rest / lower[j][j] : std::sqrt(rest);
      }
    }
    return {upper ? lower.transposed() : lower};
  });
}

}  // namespace emu::ops
