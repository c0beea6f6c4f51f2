// Pooling over regions of interest.
#include "launch/kernel.h"

namespace npu {
namespace {

// Rows of (image, left, top, right, bottom). aclnn takes only boxes that lie in the image, while
// Paddle takes any, so they are read back and checked. That is far less than the feature map.
Tensor numbered_boxes(const Tensor& x, const Tensor& boxes, const Tensor& counts, float scale) {
  if (!counts) fall_back("the boxes are counted by their LoD");
  if (x.numel() == 0 || boxes.numel() == 0) fall_back("the input is empty");
  require(counts.numel() == x.size(0), "boxes_num must have an item for each of ", x.size(0),
          " images, not shape ", counts.shape);
  std::vector<double> corners = download_reals(boxes);
  Ints per_image = download_ints(counts);
  std::vector<float> rows;
  auto inside = [&](float low, float high, int64_t pixels) {
    return 0 <= low && low <= high && high * scale <= pixels;
  };
  int64_t seen = 0;
  for (int64_t image = 0; image < per_image.size(); ++image) {
    for (int64_t i = 0; i < per_image[image] && seen < boxes.size(0); ++i) {
      const double* box = &corners[4 * seen++];
      if (!inside(box[0], box[2], x.size(3)) || !inside(box[1], box[3], x.size(2))) {
        fall_back("a box is not inside the image");
      }
      rows.push_back(image);
      rows.insert(rows.end(), box, box + 4);
    }
  }
  require(seen == boxes.size(0), "boxes_num counts ", seen, " of ", boxes.size(0), " boxes");
  return upload(rows.data(), {seen, 5}, DType::Float32);
}

void roi_align(const Tensor& x, const Tensor& boxes, const Tensor& counts, int64_t height,
               int64_t width, double scale, int64_t ratio, bool aligned, Output out) {
  Tensor rows = numbered_boxes(x, boxes, counts, scale);
  out.assign(aclnn::RoiAlignV2(widen(x), rows, height, width, scale, std::max<int64_t>(ratio, 0),
                               aligned,
                               empty({rows.size(0), x.size(1), height, width}, DType::Float32)));
}

void roi_align_grad(const Tensor& x, const Tensor& boxes, const Tensor& counts, const Tensor& dout,
                    int64_t height, int64_t width, double scale, int64_t ratio, bool aligned,
                    Output dx) {
  Tensor rows = numbered_boxes(x, boxes, counts, scale);
  dx.assign(aclnn::RoiAlignV2Backward(widen(dout), rows, x.shape, height, width, scale,
                                      std::max<int64_t>(ratio, 0), aligned,
                                      empty(x.shape, DType::Float32)));
}

}  // namespace

NPU_KERNEL(roi_align, roi_align, kFloats).host_inputs({2});
NPU_KERNEL(roi_align_grad, roi_align_grad, kFloats).host_inputs({2});

}  // namespace npu
