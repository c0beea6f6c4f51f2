// Discrete Fourier transforms as real matrix products, which the cube unit runs. A long transform
// is split into shorter ones, as Cooley and Tukey's is.
#include <cmath>
#include <complex>

#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

using Complex = std::complex<float>;

// The longest transforms that are one product: by choice, and because they cannot be split.
constexpr int64_t kLongestDirect = 64, kLongestPrime = 1024;

// The largest factor up to the square root.
int64_t balanced_factor(int64_t n) {
  int64_t factor = std::sqrt(n);
  while (n % factor) --factor;
  return factor;
}

// Complex rows of `length` as real rows that are twice as long.
Tensor as_pairs(const Tensor& z, int64_t length) {
  return z.reinterpret(DType::Float32).view({-1, 2 * length});
}

class Transform {
 public:
  Transform(const std::string& norm, bool forward) : sign_(forward ? -1 : 1) {
    require(norm.empty() || norm == "backward" || norm == "forward" || norm == "ortho",
            "the normalization must be backward, forward or ortho, not ", norm);
    power_ = norm == "ortho" ? -0.5 : (norm == "forward") == forward ? -1 : 0;
  }

  Transform adjoint() const {
    Transform result = *this;
    result.sign_ = -sign_;
    return result;
  }

  Tensor over(Tensor z, const Ints& axes) const {
    for (int64_t axis : axes) z = along(z, axis);
    return z;
  }

  // Only the first `count` results along the last of `axes`.
  Tensor from_real(const Tensor& x, const Ints& axes, int64_t count) const {
    Tensor z = along(cast(x, DType::Complex64), axes.back());
    return over(z.narrow(axes.back(), 0, count), axes.slice(0, -1));
  }

  // The real part, after z is padded with zeros to `length` along the last of `axes`.
  Tensor to_real(const Tensor& z, const Ints& axes, int64_t length) const {
    int64_t axis = axes.back();
    Tensor padded = zeros(z.shape.with(axis, length), z.dtype);
    copy(padded.narrow(axis, 0, z.size(axis)), over(z, axes.slice(0, -1)));
    return real_part(along(padded, axis));
  }

 private:
  Tensor along(const Tensor& z, int64_t axis) const {
    if (z.numel() == 0) return z;
    Tensor lines = contiguous(z.movedim(axis, -1));
    int64_t n = lines.size(-1), rows = n > kLongestDirect ? balanced_factor(n) : 1;
    if (rows == 1) {
      if (n > kLongestPrime) fall_back("the length has a large prime factor");
      Tensor result = empty_like(lines);
      matmul(as_pairs(lines, n), matrix(n), as_pairs(result, n));
      return result.movedim(-1, axis);
    }
    Tensor turned = along(lines.view({-1, rows, n / rows}), 1) * twiddles(rows, n / rows);
    return along(turned, 2).transpose(1, 2).reshape(lines.shape).movedim(-1, axis);
  }

  std::complex<double> root(int64_t k, int64_t n) const {
    return std::polar(1.0, sign_ * 2 * M_PI * k / n);
  }

  // A pair of rows says what an input's real and imaginary parts add to each result.
  Tensor matrix(int64_t n) const {
    std::vector<Complex> roots(n), values(2 * n * n);
    for (int64_t k = 0; k < n; ++k) roots[k] = root(k, n) * std::pow(n, power_);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t k = 0; k < n; ++k) {
        Complex w = values[2 * j * n + k] = roots[j * k % n];
        values[(2 * j + 1) * n + k] = {-w.imag(), w.real()};
      }
    }
    return upload(values.data(), {2 * n, 2 * n}, DType::Float32);
  }

  Tensor twiddles(int64_t rows, int64_t columns) const {
    std::vector<Complex> values;
    for (int64_t row = 0; row < rows; ++row) {
      std::complex<double> step = root(row, rows * columns), w = 1;
      for (int64_t column = 0; column < columns; ++column, w *= step) values.emplace_back(w);
    }
    return upload(values.data(), {rows, columns}, DType::Complex64);
  }

  double sign_;
  double power_;  // Of the length, by which results are scaled.
};

// Half a spectrum, with the terms doubled that also stand for their mirror images.
Tensor with_mirrors(const Tensor& z, int64_t axis, int64_t length) {
  Tensor result = clone(z.narrow(axis, 0, length / 2 + 1));
  Tensor mirrored = result.slice(axis, 1, (length + 1) / 2);
  aclnn::Muls(mirrored, 2, mirrored);
  return result;
}

void fft_c2c(const Tensor& x, const Ints& axes, const std::string& norm, bool forward, Output out) {
  out.assign(Transform(norm, forward).over(x, axes));
}

void fft_c2c_grad(const Tensor& dout, const Ints& axes, const std::string& norm, bool forward,
                  Output dx) {
  dx.assign(Transform(norm, forward).adjoint().over(dout, axes));
}

void fft_r2c(const Tensor& x, const Ints& axes, const std::string& norm, bool forward, bool,
             Output out) {
  if (x.numel() == 0) return void(fill(out.alloc(), 0));
  out.assign(Transform(norm, forward).from_real(x, axes, out.shape()[axes.back()]));
}

void fft_r2c_grad(const Tensor& x, const Tensor& dout, const Ints& axes, const std::string& norm,
                  bool forward, bool, Output dx) {
  if (x.numel() == 0) return void(dx.alloc());
  dx.assign(Transform(norm, forward).adjoint().to_real(dout, axes, x.size(axes.back())));
}

void fft_c2r(const Tensor& x, const Ints& axes, const std::string& norm, bool forward, int64_t,
             Output out) {
  if (x.numel() == 0) return void(fill(out.alloc(), 0));
  int64_t length = out.shape()[axes.back()];
  out.assign(Transform(norm, forward).to_real(with_mirrors(x, axes.back(), length), axes, length));
}

void fft_c2r_grad(const Tensor& dout, const Ints& axes, const std::string& norm, bool forward,
                  int64_t, Output dx) {
  if (dout.numel() == 0) return void(fill(dx.alloc(), 0));
  int64_t length = dout.size(axes.back());
  Tensor half = Transform(norm, forward).adjoint().from_real(dout, axes, length / 2 + 1);
  dx.assign(with_mirrors(half, axes.back(), length));
}

}  // namespace

// The cube unit has no float64.
NPU_KERNEL(fft_c2c, fft_c2c, DType::Complex64);
NPU_KERNEL(fft_c2c_grad, fft_c2c_grad, DType::Complex64);
NPU_KERNEL(fft_r2c, fft_r2c, DType::Float32);
NPU_KERNEL(fft_r2c_grad, fft_r2c_grad, DType::Complex64);
NPU_KERNEL(fft_c2r, fft_c2r, DType::Complex64);
NPU_KERNEL(fft_c2r_grad, fft_c2r_grad, DType::Float32);

}  // namespace npu
