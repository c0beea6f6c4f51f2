#include "kernels/common/literals.h"

namespace npu {
namespace {

template <class Part>
Tensor upload_as(const std::vector<Scalar>& values, const Ints& shape, DType dtype) {
  std::vector<Part> parts;
  for (const Scalar& value : values) {
    parts.push_back(is_integral(dtype) ? Part(value.as(dtype).integer()) : Part(value.real()));
    if (is_complex(dtype)) parts.push_back(Part(value.imag()));
  }
  return upload(parts.data(), shape, dtype);
}

Tensor upload_literals(const std::vector<Scalar>& values, const Ints& shape, DType dtype) {
  if (is_half(dtype)) return upload_as<float>(values, shape, DType::Float32);
  if (real_type(dtype) == DType::Float32) return upload_as<float>(values, shape, dtype);
  if (real_type(dtype) == DType::Float64) return upload_as<double>(values, shape, dtype);
  switch (size_of(dtype)) {
    case 1: return upload_as<int8_t>(values, shape, dtype);
    case 2: return upload_as<int16_t>(values, shape, dtype);
    case 4: return upload_as<int32_t>(values, shape, dtype);
    default: return upload_as<int64_t>(values, shape, dtype);
  }
}

}  // namespace

void write_literals(const Tensor& to, const std::vector<Scalar>& values, const Ints& shape) {
  if (to.numel() == 0) return;
  require(int64_t(values.size()) == shape.product(), values.size(), " values do not fill shape ",
          shape);
  if (values.size() == 1) {
    fill(to, values[0]);
  } else {
    copy(to, upload_literals(values, shape, to.dtype));
  }
}

}  // namespace npu
