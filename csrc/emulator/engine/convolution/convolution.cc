#include "emulator/engine/convolution/convolution.h"

#include <algorithm>

namespace emu::convolution {

std::vector<Run> runs_of(const Geometry& g, int64_t begin, int64_t end) {
  auto place = [&](int axis, int64_t result, int64_t tap) {
    return result * g.strides[axis] + tap * g.dilations[axis] - g.padding[axis];
  };
  std::vector<Run> along_row;
  for (int64_t tap = 0; tap < g.kernel[2]; ++tap) {
    auto first_reaching = [&](int64_t column) {
      int64_t distance = std::max<int64_t>(column - place(2, 0, tap), 0);
      return std::min((distance + g.strides[2] - 1) / g.strides[2], g.result[2]);
    };
    int64_t first = first_reaching(0), count = first_reaching(g.image[2]) - first;
    if (count > 0) along_row.push_back({tap, first, place(2, first, tap), count});
  }
  std::vector<Run> runs;
  for (int64_t row = begin; row < end; ++row) {
    for (int64_t line = 0; line < g.kernel[0] * g.kernel[1]; ++line) {
      int64_t d = place(0, row / g.result[1], line / g.kernel[1]);
      int64_t h = place(1, row % g.result[1], line % g.kernel[1]);
      if (d < 0 || d >= g.image[0] || h < 0 || h >= g.image[1]) continue;
      for (const Run& run : along_row) {
        runs.push_back({line * g.kernel[2] + run.tap, (row - begin) * g.result[2] + run.result,
                        (d * g.image[1] + h) * g.image[2] + run.image, run.count});
      }
    }
  }
  return runs;
}

void solve(const Problem& p) {
  if (p.inputs == 1 && p.outputs == 1 && p.groups >= 4) return solve_depthwise(p);
#ifdef EMU_ONEDNN
  if (solve_in_onednn(p)) return;
#endif
  solve_by_gemm(p);
}

}  // namespace emu::convolution
