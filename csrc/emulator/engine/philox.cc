#include "emulator/engine/philox.h"

#include "emulator/engine/vector.h"

namespace emu {

Philox::Philox(uint64_t seed, uint64_t offset) : seed_(seed), counter_(offset / 4) {
  require(offset % 4 == 0, "the offset ", offset, " is not a multiple of 4");
}

void Philox::generate(int64_t first, int64_t count, uint32_t* words) const {
  vectorized([seed = seed_, start = counter_ + first / 4, groups = (count + 3) / 4, words] {
    for (int64_t i = 0; i < groups; ++i) {
      uint32_t a = start + i, b = (start + i) >> 32, c = 0, d = 0;
      uint32_t low_key = seed, high_key = seed >> 32;
#pragma GCC unroll 10
      for (int round = 0; round < 10; ++round) {
        uint64_t left = uint64_t(a) * 0xD2511F53u, right = uint64_t(c) * 0xCD9E8D57u;
        a = uint32_t(right >> 32) ^ b ^ low_key, b = right;
        c = uint32_t(left >> 32) ^ d ^ high_key, d = left;
        low_key += 0x9E3779B9u, high_key += 0xBB67AE85u;
      }
      words[4 * i] = a, words[4 * i + 1] = b, words[4 * i + 2] = c, words[4 * i + 3] = d;
    }
  });
}

}  // namespace emu
