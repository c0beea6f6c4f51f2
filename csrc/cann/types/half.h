// float16 and bfloat16 on the host.
#pragma once

#include <cstdint>
#include <cstring>

namespace cann {

template <class To, class From>
To bit_cast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The conversions of both half types round to nearest even, and have no branches, so that loops
// over them vectorise.
struct Half {
  Half() = default;
  explicit Half(float value) {
    uint32_t word = bit_cast<uint32_t>(value), magnitude = word & 0x7FFFFFFF;
    // Adding 0.5 shifts a subnormal result into the low bits, rounded by the hardware.
    uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) - 0x3F000000;
    uint32_t normal = (magnitude - (112u << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    uint32_t special = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;
    uint32_t finite = magnitude < 113u << 23 ? subnormal : normal;
    bits = uint16_t((magnitude >= 143u << 23 ? special : finite) | (word >> 16 & 0x8000));
  }
  explicit operator float() const {
    uint32_t magnitude = uint32_t(bits & 0x7FFF) << 13;
    uint32_t normal = magnitude + (magnitude >= 0x7C00u << 13 ? 224u << 23 : 112u << 23);
    uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(magnitude + (113u << 23)) - 0x1p-14f);
    return bit_cast<float>((magnitude < 1u << 23 ? subnormal : normal) | uint32_t(bits >> 15)
                                                                             << 31);
  }
  uint16_t bits;
};

struct BFloat {
  BFloat() = default;
  explicit BFloat(float value) {
    uint32_t word = bit_cast<uint32_t>(value);
    bits = uint16_t(value != value ? 0x7FC0 : (word + 0x7FFF + (word >> 16 & 1)) >> 16);
  }
  explicit operator float() const { return bit_cast<float>(uint32_t(bits) << 16); }
  uint16_t bits;
};

}  // namespace cann
