// Dropout by a mask of bits: element i is kept where bit i % 8 of byte i / 8 is set.
#include "emulator/engine/operator.h"
#include "emulator/engine/philox.h"

namespace emu::ops {
namespace {

void check_mask(const Tensor& mask, int64_t count, double probability) {
  require(probability >= 0 && probability <= 1, "prob is outside 0..1");
  require(mask.numel() == (count + 127) / 128 * 16, "the mask does not fit ", count, " elements");
}

}  // namespace

Work DropoutGenMask(const Ints& shape, double probability, int64_t seed, int64_t offset,
                    const Tensor& out) {
  check_mask(out, shape.product(), probability);
  return [=, stream = Philox(seed, offset)] {
    Tensor bytes = scratch(out.shape, DType::UInt8);
    stream.for_blocks(8 * out.numel(), [&](int64_t first, int64_t count, const uint32_t* words) {
      for (int64_t i = 0; i < count; i += 8) {
        int byte = 0;
        for (int bit = 0; bit < 8; ++bit)
          byte |= (unit_float(words[i + bit]) >= probability) << bit;
        bytes.data<uint8_t>()[(first + i) / 8] = uint8_t(byte);
      }
    });
    copy(out, bytes);
  };
}

Work DropoutDoMask(const Tensor& self, const Tensor& mask, double probability, const Tensor& out) {
  check_mask(mask, self.numel(), probability);
  check_same_shape(self, out);
  return [=] {
    const float* x = read<float>(self);
    const uint8_t* bits = dense(mask, DType::UInt8).data<uint8_t>();
    Written<float> result(out);
    float *y = result.data(), gain = probability < 1 ? float(1 / (1 - probability)) : 0;
    parallel_for(self.numel(), 1, [=](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        y[i] = x[i] * (probability == 0 ? 1 : float(bits[i >> 3] >> (i & 7) & 1) * gain);
      }
    });
  };
}

}  // namespace emu::ops
