// Discrete Fourier transforms as real matrix products, which the cube unit runs. A long transform
// is split into shorter ones, as Cooley and Tukey's is.
#include <cmath>
#include <complex>

#include "kernels/common/arithmetic.h"
#include "kernels/common/join.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

// The longest transforms that are one product: by choice, and because they cannot be split.
constexpr int64_t kLongestDirect = 128, kLongestPrime = 1024;

// The largest factor up to the square root.
int64_t balanced_factor(int64_t n) {
  int64_t factor = std::sqrt(n);
  while (n % factor) --factor;
  return factor;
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
    for (int64_t axis : axes) z = along(z, axis, z.size(axis), z.size(axis));
    return z;
  }

  // Only the first `count` results along the last of `axes`.
  Tensor from_real(const Tensor& x, const Ints& axes, int64_t count) const {
    return over(along(x, axes.back(), x.size(axes.back()), count), axes.slice(0, -1));
  }

  // The real part, with z padded by zeros to `length` along the last of `axes`.
  Tensor to_real(const Tensor& z, const Ints& axes, int64_t length) const {
    return along(over(z, axes.slice(0, -1)), axes.back(), length, length, DType::Float32);
  }

 private:
  // The first `count` results of a transform of length n. x may be real, and shorter than n.
  Tensor along(const Tensor& x, int64_t axis, int64_t n, int64_t count,
               DType dtype = DType::Complex64) const {
    if (x.numel() == 0) return zeros(x.shape.with(axis, count), dtype);
    Tensor lines = contiguous(x.movedim(axis, -1));
    int64_t given = lines.size(-1), rows = n > kLongestDirect ? balanced_factor(n) : 1;
    if (rows == 1) {
      if (n > kLongestPrime) fall_back("the length has a large prime factor");
      Tensor result = empty(lines.shape.with(-1, count), dtype);
      matmul(as_pairs(as_rows(lines)), matrix(n, lines, result), as_pairs(as_rows(result)));
      return result.movedim(-1, axis);
    }
    if (given < n) {
      lines = join({lines, zeros(lines.shape.with(-1, n - given), x.dtype)}, lines.rank() - 1);
    }
    int64_t columns = n / rows, wanted = (count + rows - 1) / rows;
    Tensor turned = along(lines.view({-1, rows, columns}), 1, rows, rows) * twiddles(rows, columns);
    Tensor result = along(turned, 2, columns, wanted, dtype).transpose(1, 2);
    return result.reshape(lines.shape.with(-1, -1)).narrow(-1, 0, count).movedim(-1, axis);
  }

  std::complex<double> root(int64_t k, int64_t n) const {
    return std::polar(1.0, sign_ * 2 * M_PI * k / n);
  }

  // What each part of each input adds to each part of each result.
  Tensor matrix(int64_t n, const Tensor& inputs, const Tensor& results) const {
    std::vector<std::complex<float>> roots(n);
    for (int64_t k = 0; k < n; ++k) roots[k] = root(k, n) * std::pow(n, power_);
    int64_t parts = 1 + is_complex(inputs.dtype), height = inputs.size(-1) * parts;
    int64_t count = results.size(-1);
    std::vector<float> values;
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t k = 0; k < count; ++k) {
        std::complex<float> w = roots[row / parts * k % n];
        values.push_back(row % parts ? -w.imag() : w.real());
        if (is_complex(results.dtype)) values.push_back(row % parts ? w.real() : w.imag());
      }
    }
    return upload(values.data(), {height, int64_t(values.size()) / height}, DType::Float32);
  }

  Tensor twiddles(int64_t rows, int64_t columns) const {
    std::vector<std::complex<float>> values;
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
  Tensor mirrored = result.slice(axis, 1, (length + 1) / 2).reinterpret(DType::Float32);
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
  out.assign(Transform(norm, forward).from_real(x, axes, out.shape()[axes.back()]));
}

void fft_r2c_grad(const Tensor& x, const Tensor& dout, const Ints& axes, const std::string& norm,
                  bool forward, bool, Output dx) {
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
