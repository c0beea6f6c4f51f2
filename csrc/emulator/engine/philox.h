// Philox4x32-10 (Salmon et al., 2011). Word i of a stream depends only on the seed and on i, so
// results do not depend on the threads. The numbers are not those of a chip.
#pragma once

#include "emulator/engine/cursor.h"
#include "emulator/engine/parallel.h"
#include "emulator/opbase/tensor.h"

namespace emu {

class Philox {
 public:
  // `offset` counts words. CANN wants a multiple of 4.
  Philox(uint64_t seed, uint64_t offset);

  // Words first..first+count, where `first` is a multiple of 4. Writes a multiple of 4 of them.
  void generate(int64_t first, int64_t count, uint32_t* words) const;

  // Inside Work: calls use(first, count, words) for blocks that cover 0..total, in parallel.
  template <class Use>
  void for_blocks(int64_t total, Use use) const {
    parallel_for((total + kBlock - 1) / kBlock, 4 * kBlock, [&](int64_t begin, int64_t end) {
      uint32_t words[kBlock];
      for (int64_t first = begin * kBlock; first < std::min(end * kBlock, total); first += kBlock) {
        int64_t count = std::min(kBlock, total - first);
        generate(first, count, words);
        use(first, count, words);
      }
    });
  }

 private:
  uint64_t seed_;
  uint64_t counter_;
};

// In [0, 1).
inline float unit_float(uint32_t word) { return float(int32_t(word >> 8)) * 0x1p-24f; }

}  // namespace emu
