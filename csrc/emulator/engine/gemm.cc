#include "emulator/engine/gemm.h"

#include <cstring>
#include <utility>

#include "emulator/engine/dense.h"
#include "emulator/engine/parallel.h"

#ifdef EMU_ONEDNN
#include <oneapi/dnnl/dnnl.h>
#endif

namespace emu {
namespace {

// A multiply-add costs about this fraction of the element that parallel_for counts in.
constexpr int64_t kProductsPerElement = 32;

template <class T>
struct Product {
  int64_t m, n, k;
  Matrix<T> a, b;
  T* c;
  int64_t c_stride;
  bool accumulate;

  Product part(int64_t row, int64_t rows, int64_t column, int64_t columns) const {
    T* corner = c + row * c_stride + column;
    return {rows, columns, k, a.from(row, 0), b.from(0, column), corner, c_stride, accumulate};
  }
};

// Multiplies in tiles of kRows by kVectors vectors of kBytes, which stay in registers.
template <class T, int kBytes, int kVectors>
struct Tiles {
  using Vector = typename Register<T, kBytes>::Type;
  static constexpr int64_t kLanes = kBytes / sizeof(T), kWidth = kLanes * kVectors;
  static constexpr int64_t kRows = 6, kDepth = 256;

  // b's rows are contiguous, and can be read to the end of the last vector.
  template <int kHeight, int kUsed>
  static void tile(const Product<T>& p) {
    Vector sums[kHeight][kUsed] = {};
    const T *a = p.a.data, *b = p.b.data;
    for (int64_t step = 0; step < p.k; ++step, a += p.a.column_stride, b += p.b.row_stride) {
#pragma GCC unroll 8
      for (int i = 0; i < kHeight; ++i) {
#pragma GCC unroll 8
        for (int j = 0; j < kUsed; ++j) {
          sums[i][j] += a[i * p.a.row_stride] * reinterpret_cast<const Vector*>(b)[j];
        }
      }
    }
    bool whole = p.n == kUsed * kLanes;
    T spilled[kHeight][kUsed * kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kHeight; ++i) {
      Vector* row = reinterpret_cast<Vector*>(whole ? p.c + i * p.c_stride : spilled[i]);
#pragma GCC unroll 8
      for (int j = 0; j < kUsed; ++j) {
        row[j] = whole && p.accumulate ? row[j] + sums[i][j] : sums[i][j];
      }
    }
    for (int i = 0; !whole && i < kHeight; ++i) {
      T* row = p.c + i * p.c_stride;
      for (int64_t j = 0; j < p.n; ++j) row[j] = spilled[i][j] + (p.accumulate ? row[j] : 0);
    }
  }

  template <int kUsed>
  static void strip(const Product<T>& p) {
    int64_t i = 0;
    for (; i + kRows <= p.m; i += kRows) tile<kRows, kUsed>(p.part(i, kRows, 0, p.n));
    for (; i + 2 <= p.m; i += 2) tile<2, kUsed>(p.part(i, 2, 0, p.n));
    if (i < p.m) tile<1, kUsed>(p.part(i, 1, 0, p.n));
  }

  static void pack(Product<T>& p, T* panel) {
    for (int64_t step = 0; step < p.k; ++step) {
      const T* from = p.b.from(step, 0).data;
      T* to = panel + step * kWidth;
      if (p.n == kWidth && p.b.column_stride == 1) {
        std::memcpy(to, from, sizeof(T) * kWidth);
        continue;
      }
      if (p.n < kWidth) std::memset(to, 0, sizeof(T) * kWidth);
      for (int64_t j = 0; j < p.n; ++j) to[j] = from[j * p.b.column_stride];
    }
    p.b = {panel, kWidth};
  }

  static void run(const Product<T>& whole) {
    alignas(64) T panel[kDepth * kWidth];
    // With few rows b is read about once, so it is streamed where it lies, a few rows at a time.
    bool streamed = whole.m <= 2 * kRows && whole.b.column_stride == 1;
    int64_t depth = streamed && whole.n > kWidth ? 16 : kDepth;
    for (int64_t step = 0; step < whole.k; step += depth) {
      for (int64_t j = 0; j < whole.n; j += kWidth) {
        Product<T> p = whole.part(0, whole.m, j, std::min(kWidth, whole.n - j));
        p.k = std::min(depth, whole.k - step);
        p.a = p.a.from(0, step);
        p.b = p.b.from(step, 0);
        p.accumulate |= step > 0;
        bool narrow = p.n <= kWidth / 2;
        bool readable = p.b.column_stride == 1 && p.n == (narrow ? kWidth / 2 : kWidth);
        if (!readable || (!streamed && p.b.row_stride > kWidth)) pack(p, panel);
        narrow ? strip<kVectors / 2>(p) : strip<kVectors>(p);
      }
    }
  }

  // For a's rows and b's columns contiguous, and too few of either to repay packing.
  static void dots(const Product<T>& p) {
    for (int64_t j = 0; j < p.n; ++j) {
      for (int64_t i = 0; i < p.m; ++i) {
        const T *a = p.a.from(i, 0).data, *b = p.b.from(0, j).data;
        Vector sums[2] = {};
        int64_t step = 0;
        for (; step + 2 * kLanes <= p.k; step += 2 * kLanes) {
          auto* x = reinterpret_cast<const Vector*>(a + step);
          auto* y = reinterpret_cast<const Vector*>(b + step);
          sums[0] += x[0] * y[0];
          sums[1] += x[1] * y[1];
        }
        sums[0] += sums[1];
        T sum = p.accumulate ? p.c[i * p.c_stride + j] : 0;
        for (int lane = 0; lane < kLanes; ++lane) sum += sums[0][lane];
        for (; step < p.k; ++step) sum += a[step] * b[step];
        p.c[i * p.c_stride + j] = sum;
      }
    }
  }

  static void multiply(const Product<T>& p) {
    bool along_k = p.a.column_stride == 1 && p.b.row_stride == 1;
    if (along_k && std::min(p.m, p.n) <= 4) return dots(p);
    run(p);
  }
};

template <class T>
void multiply_in_tiles(const Product<T>& p) {
#ifdef __x86_64__
  if (kIsa == Isa::Avx512) return with_avx512([p] { Tiles<T, 64, 4>::multiply(p); });
  if (kIsa == Isa::Avx2) return with_avx2([p] { Tiles<T, 32, 2>::multiply(p); });
  Tiles<T, 16, 2>::multiply(p);
#else
  Tiles<T, 16, 4>::multiply(p);
#endif
}

#ifdef EMU_ONEDNN
// oneDNN's sgemm, unlike its matmul primitive, compiles nothing for a new shape. Its packing pays
// only on large operands. Returns false where it has done nothing.
bool multiply_in_onednn(const Product<float>& p) {
  if (std::min({p.m, p.n, p.k}) < 64 || p.m * p.n * p.k < 1 << 22) return false;
  // Whether a matrix is stored by rows ('N') or by columns ('T'), and how far apart those are.
  auto storage = [](Matrix<float> x, int64_t rows, int64_t columns) -> std::pair<char, int64_t> {
    if (x.column_stride == 1 && x.row_stride >= columns) return {'N', x.row_stride};
    if (x.row_stride == 1 && x.column_stride >= rows) return {'T', x.column_stride};
    return {};
  };
  auto [a_order, a_stride] = storage(p.a, p.m, p.k);
  auto [b_order, b_stride] = storage(p.b, p.k, p.n);
  if (!a_order || !b_order) return false;
  ThreadScope threads;
  dnnl_status_t status = dnnl_sgemm(a_order, b_order, p.m, p.n, p.k, 1, p.a.data, a_stride,
                                    p.b.data, b_stride, p.accumulate, p.c, p.c_stride);
  if (status != dnnl_success) fail("oneDNN's sgemm failed with status ", int(status));
  return true;
}
#endif

// x in `dtype`, converted in the order in which its matrices lie in memory.
Tensor converted(const Tensor& x, DType dtype) {
  if (x.dtype == dtype) return x;
  bool by_columns = x.strides[x.rank() - 2] < x.strides.back();
  return by_columns ? dense(x.transpose(-1, -2), dtype).transpose(-1, -2) : dense(x, dtype);
}

template <class T>
Matrix<T> matrix_at(const Tensor& x, int64_t index) {
  const T* data = x.data<T>();
  for (int64_t axis = x.rank() - 3; axis >= 0; index /= x.shape[axis--]) {
    data += index % x.shape[axis] * x.strides[axis];
  }
  return {data, x.strides[x.rank() - 2], x.strides.back()};
}

}  // namespace

template <class T>
void gemm(int64_t m, int64_t n, int64_t k, Matrix<T> a, Matrix<T> b, T* c, int64_t c_stride,
          bool accumulate) {
  for (int64_t i = 0; k == 0 && !accumulate && i < m; ++i) std::fill_n(c + i * c_stride, n, T(0));
  if (m == 0 || n == 0 || k == 0) return;
  if (n == 1 && m > 1 && c_stride == 1 && a.row_stride == 1) {
    return gemm(1, m, k, b.transposed(), a.transposed(), c, m, accumulate);
  }
  Product<T> p = {m, n, k, a, b, c, c_stride, accumulate};
#ifdef EMU_ONEDNN
  if constexpr (std::is_same_v<T, float>) {
    if (multiply_in_onednn(p)) return;
  }
#endif
  // A block's rows of a stay in the second-level cache while b's panels pass.
  constexpr int64_t kBlockRows = 384, kBlockColumns = 1024;
  // Threads share out bands of rows evenly, or panels of columns where those are more.
  constexpr int64_t kBand = 48, kPanel = 64;
  const int64_t bands = (m + kBand - 1) / kBand, panels = (n + kPanel - 1) / kPanel;
  const bool by_rows = bands > panels;
  const int64_t shares = by_rows ? bands : panels;
  parallel_for(shares, m * n / shares * k / kProductsPerElement, [&](int64_t begin, int64_t end) {
    const int64_t top = by_rows ? begin * kBand : 0, left = by_rows ? 0 : begin * kPanel;
    const int64_t bottom = by_rows ? std::min(end * kBand, m) : m;
    const int64_t right = by_rows ? n : std::min(end * kPanel, n);
    for (int64_t i = top; i < bottom; i += kBlockRows) {
      for (int64_t j = left; j < right; j += kBlockColumns) {
        multiply_in_tiles(
            p.part(i, std::min(kBlockRows, bottom - i), j, std::min(kBlockColumns, right - j)));
      }
    }
  });
}

template void gemm(int64_t, int64_t, int64_t, Matrix<float>, Matrix<float>, float*, int64_t, bool);
template void gemm(int64_t, int64_t, int64_t, Matrix<double>, Matrix<double>, double*, int64_t,
                   bool);

void gemm(const Tensor& a, const Tensor& b, const Tensor& c, bool accumulate) {
  ScratchScope temporaries;
  Ints batch = c.shape.slice(0, -2);
  int64_t m = c.size(-2), n = c.size(-1), k = a.size(-1), count = batch.product();
  Tensor left = converted(a, c.dtype).expand(batch + Ints{m, k});
  Tensor right = converted(b, c.dtype).expand(batch + Ints{k, n});
  if (count > 1 && b.numel() == k * n && left.can_view({count * m, k})) {
    left = left.view({count * m, k});
    m *= std::exchange(count, 1);
  }
  with_compute_type<kFloating>(c.dtype, [&](auto zero) {
    using T = decltype(zero);
    parallel_for(count, m * n * k / kProductsPerElement, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        gemm(m, n, k, matrix_at<T>(left, i), matrix_at<T>(right, i), c.data<T>() + i * m * n, n,
             accumulate);
      }
    });
  });
}

}  // namespace emu
