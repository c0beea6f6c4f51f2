// Convolution of contiguous float arrays, for use inside Work.
#pragma once

#include <array>
#include <vector>

#include "emulator/opbase/tensor.h"

namespace emu::convolution {

// Depth, height and width. An image with fewer axes starts with extents of 1.
using Triple = std::array<int64_t, 3>;
inline int64_t volume(const Triple& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

// x is [batch][groups][inputs][image], y is [batch][groups][outputs][result], and w is
// [groups][outputs][inputs][kernel].
struct Geometry {
  int64_t batch, groups, inputs, outputs;
  Triple image, result, kernel, strides, dilations;
  Triple padding;  // Before each axis.
};

// Which of the three arrays is computed from the other two: y, or the gradient of x or w.
enum class Target { Y, X, W };

struct Problem : Geometry {
  Target target;
  float* x;
  float* w;
  float* y;
};

// Picks one of the methods below by the geometry alone, so that results repeat exactly.
void solve(const Problem& problem);

// For groups of one input and one output.
void solve_depthwise(const Problem& problem);
// As products of w with the unfolded windows.
void solve_by_gemm(const Problem& problem);
#ifdef EMU_ONEDNN
// Returns false, having done nothing, where oneDNN would be the slower.
bool solve_in_onednn(const Problem& problem);
#endif

// `count` consecutive results, from `result` on, meet kernel element `tap` at the elements of the
// image from `image` on, which are a stride apart.
struct Run {
  int64_t tap, result, image, count;
};
// Those of these rows of the result, less what falls on the padding. `result` starts at `begin`.
std::vector<Run> runs_of(const Geometry& geometry, int64_t begin, int64_t end);

}  // namespace emu::convolution
