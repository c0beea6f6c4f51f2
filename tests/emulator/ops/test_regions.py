import math

import torch
import torch.nn.functional as F

from tests.emulator.reference import Check, ReferenceTest, T

SHAPE = [2, 3, 6, 8]
BOXES = torch.tensor([[1, 0, 0, 16, 12], [0, 2.5, 1, 9, 11.5], [1, 4, 4, 4.5, 5]])


def roi_align(x, boxes, height, width, scale, ratio, aligned):
    """torchvision's definition, which the document names, through grid_sample."""

    def points(low, high, bins, pixels):
        extent = max((high - low) * scale, 0 if aligned else 1)
        count = bins * (ratio or math.ceil(extent / bins))
        at = low * scale - aligned / 2 + (torch.arange(count) + 0.5) * extent / count
        return (2 * at + 1) / pixels - 1

    def pool(image, left, top, right, bottom):
        axes = points(left, right, width, x.shape[3]), points(top, bottom, height, x.shape[2])
        grid = torch.stack(torch.meshgrid(*axes, indexing="xy"), -1)[None]
        samples = F.grid_sample(x[None, int(image)], grid, "bilinear", "border", False)
        return F.adaptive_avg_pool2d(samples, (height, width))

    return torch.cat([pool(*box) for box in boxes.tolist()])


def roi_align_backward(dout, boxes, shape, *options):
    return torch.func.vjp(lambda x: roi_align(x, boxes, *options), torch.zeros(shape))[1](dout)[0]


def arguments(first, *rest):
    return lambda dtype: [first, BOXES.to(dtype), *rest]


class TestRegions(ReferenceTest):
    checks = [
        check
        for options in ((2, 3, 0.5, 0, True), (2, 3, 0.5, 2, False))
        for check in (
            Check("RoiAlignV2", roi_align, arguments(T(*SHAPE), *options)),
            Check(
                "RoiAlignV2Backward", roi_align_backward, arguments(T(3, 3, 2, 3), SHAPE, *options)
            ),
        )
    ]
