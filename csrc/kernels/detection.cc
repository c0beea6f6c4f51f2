// Making and decoding the boxes of detectors. A box is (left, top, right, bottom) along the last
// axis, and points and sizes are (x, y).
#include <cmath>

#include "kernels/common/reduction.h"
#include "kernels/common/windows.h"

namespace npu {
namespace {

using Reals = std::vector<double>;

Tensor first_pair(const Tensor& x) { return x.narrow(-1, 0, 2); }
Tensor second_pair(const Tensor& x) { return x.narrow(-1, 2, 2); }

Tensor joined(const Tensor& first, const Tensor& second) {
  Tensor box = empty(broadcast_shapes(first.shape, second.shape).with(-1, 4), first.dtype);
  copy(first_pair(box), first);
  copy(second_pair(box), second);
  return box;
}

// Attributes as a tensor of float32 or float64.
Tensor constant(const Reals& values, const Ints& shape, DType dtype) {
  if (dtype == DType::Float64) return upload(values.data(), shape, dtype);
  return upload(std::vector<float>(values.begin(), values.end()).data(), shape, DType::Float32);
}

// The point of each cell of a feature map, in the shape [height, width, 2].
Tensor cells(const Ints& sizes, DType dtype) {
  Tensor points = empty(sizes + Ints{2}, dtype);
  copy(points.select(-1, 0), positions(sizes[1]));
  copy(points.select(-1, 1), positions(sizes[0]).unsqueeze(1));
  return points;
}

void box_coder(const Tensor& prior_box, const Tensor& prior_variance, const Tensor& target_box,
               const std::string& code, bool normalized, int64_t axis, const Reals& variance,
               Output out) {
  bool encodes = code == "encode_center_size";
  require(encodes || code == "decode_center_size", "unknown code type ", code);
  require(variance.empty() || (variance.size() == 4 && !prior_variance),
          "the variance must be either a tensor or 4 numbers");
  if (prior_box.numel() == 0 || target_box.numel() == 0) fall_back("there are no boxes");
  auto along_axis = [&](const Tensor& x) { return !encodes && axis == 1 ? x.unsqueeze(1) : x; };
  Tensor prior = along_axis(widen(prior_box)), target = widen(target_box), spread;
  if (prior_variance) spread = along_axis(widen(prior_variance));
  if (!variance.empty()) spread = constant(variance, {4}, target.dtype);

  int64_t edge = !normalized;  // In pixels, a box includes its last row and column.
  auto size_of_box = [&](const Tensor& box) { return second_pair(box) - first_pair(box) + edge; };
  Tensor size = size_of_box(prior), centre = first_pair(prior) + size * 0.5;
  if (encodes) {
    target = target.unsqueeze(1);
    Tensor shift = ((first_pair(target) + second_pair(target)) * 0.5 - centre) / size;
    Tensor codes = joined(shift, aclnn::Log(aclnn::Abs(size_of_box(target) / size)));
    out.resize(codes.shape).assign(spread ? codes / spread : codes);
  } else {
    if (spread) target = target * spread;
    Tensor middle = first_pair(target) * size + centre;
    Tensor half = aclnn::Exp(second_pair(target)) * size * 0.5;
    out.resize(target.shape).assign(joined(middle - half, middle + half - edge));
  }
}

// The width and height of each box around one cell.
Reals prior_sizes(const Reals& min_sizes, const Reals& max_sizes, const Reals& aspect_ratios,
                  bool flip, bool squares_first) {
  Reals ratios = {1}, sizes;
  for (double ratio : aspect_ratios) {
    auto same = [&](double known) { return std::abs(known - ratio) < 1e-6; };
    if (std::any_of(ratios.begin(), ratios.end(), same)) continue;
    ratios.push_back(ratio);
    if (flip) ratios.push_back(1 / ratio);
  }
  for (size_t i = 0; i < min_sizes.size(); ++i) {
    size_t after_square = sizes.size() + 2;
    for (double ratio : ratios) {
      sizes.insert(sizes.end(), {min_sizes[i] * std::sqrt(ratio), min_sizes[i] / std::sqrt(ratio)});
    }
    if (max_sizes.empty()) continue;
    sizes.insert(squares_first ? sizes.begin() + after_square : sizes.end(), 2,
                 std::sqrt(min_sizes[i] * max_sizes.at(i)));
  }
  return sizes;
}

void prior_box(const Tensor& features, const Tensor& image, const Reals& min_sizes,
               const Reals& max_sizes, const Reals& aspect_ratios, const Reals& variances,
               bool flip, bool clip, double step_x, double step_y, double offset,
               bool squares_first, Output boxes, Output spread) {
  if (features.numel() == 0 || image.numel() == 0) fall_back("the input is empty");
  constexpr DType real = DType::Float32;
  double width = image.size(3), height = image.size(2);
  if (step_x == 0 || step_y == 0)
    step_x = width / features.size(3), step_y = height / features.size(2);
  Reals sizes = prior_sizes(min_sizes, max_sizes, aspect_ratios, flip, squares_first);
  Tensor half = constant(sizes, {int64_t(sizes.size() / 2), 2}, real) * 0.5;
  Tensor centres =
      (cells(spatial(features), real) + offset) * constant({step_x, step_y}, {2}, real);
  centres = centres.unsqueeze(2);
  Tensor corners =
      joined(centres - half, centres + half) / constant({width, height, width, height}, {4}, real);
  boxes.assign(clip ? aclnn::Clamp(corners, 0, 1) : corners);
  spread.assign(constant(variances, {int64_t(variances.size())}, real));
}

void yolo_box(const Tensor& input, const Tensor& image_sizes, const Ints& anchors, int64_t classes,
              double threshold, int64_t downsampling, bool clip, double stretch, bool iou_aware,
              double iou_share, Output boxes, Output scores) {
  if (input.numel() == 0) fall_back("the input is empty");
  Tensor x = widen(input);
  Ints map = spatial(x), lead = {x.size(0), anchors.size() / 2};
  int64_t ious = iou_aware ? lead[1] : 0;
  // [batch, anchor, height, width, entry]
  Tensor entries = x.slice(1, ious, x.size(1)).view(lead + Ints{5 + classes} + map).movedim(2, -1);
  Tensor confidence = aclnn::Sigmoid(entries.narrow(-1, 4, 1));
  if (iou_aware) {
    Tensor iou = aclnn::Sigmoid(x.slice(1, 0, ious).unsqueeze(-1));
    confidence =
        aclnn::PowTensorScalar(confidence, 1 - iou_share) * aclnn::PowTensorScalar(iou, iou_share);
  }
  Tensor image = cast(flip(image_sizes, {1}), x.dtype).view({lead[0], 1, 1, 1, 2});
  Tensor cell = image / constant({double(map[1]), double(map[0])}, {2}, x.dtype);
  Tensor shift = (aclnn::Sigmoid(first_pair(entries)) - 0.5) * stretch + 0.5;
  Tensor centre = (shift + cells(map, x.dtype)) * cell;
  Tensor anchor = constant(Reals(anchors.begin(), anchors.end()), {lead[1], 1, 1, 2}, x.dtype);
  Tensor half = aclnn::Exp(second_pair(entries)) * (anchor * cell * (0.5 / downsampling));
  Tensor low = centre - half, high = centre + half, dropped = confidence < threshold;
  if (clip) low = masked_fill(low, low < 0, 0), high = aclnn::Minimum(high, image - 1);
  boxes.assign(masked_fill(joined(low, high), dropped, 0));
  scores.assign(
      masked_fill(aclnn::Sigmoid(entries.narrow(-1, 5, classes)) * confidence, dropped, 0));
}

}  // namespace

NPU_KERNEL(box_coder, box_coder, kAllFloats);
NPU_KERNEL(prior_box, prior_box, kFloats);
NPU_KERNEL(yolo_box, yolo_box, kFloats);

}  // namespace npu
