import paddle
from paddle.vision.ops import roi_align

from paddle_npu_plugin import trace
from paddle_npu_plugin.testing import Case, CaseTable, Rand

BOXES = [[0, 0, 16, 12], [2.5, 1, 9, 11.5], [4, 4, 6, 7], [14, 10, 16, 12]]


def align(x, *options):
    boxes, counts = paddle.to_tensor(BOXES, x.dtype), paddle.to_tensor([1, 0, 3], "int32")
    return roi_align(x, boxes, counts, (2, 3), 0.5, *options)


class TestRegions(CaseTable):
    cases = [
        Case("roi_align", align, [Rand([3, 2, 6, 8]), ratio, aligned])
        for ratio, aligned in ((-1, True), (-1, False), (2, True), (3, False))
    ]

    def test_the_gradient_of_a_small_aligned_box_stays_in_it(self):
        """The CPU's gradient widens the box to a pixel, which its forward kernel does not."""
        x = paddle.to_tensor([[[[0.0, 1]]]], stop_gradient=False)
        box, count = paddle.to_tensor([[0.5, 0, 1, 1]]), paddle.to_tensor([1], "int32")
        out = roi_align(x, box, count, 1)
        self.assertEqual(
            (out.item(), paddle.grad(out, x)[0].flatten().tolist()), (0.25, [0.75, 0.25])
        )

    def test_a_box_beyond_the_image_goes_to_the_cpu(self):
        box, count = paddle.to_tensor([[0.0, 0, 8, 4]]), paddle.to_tensor([1], "int32")
        with trace() as seen:
            out = roi_align(paddle.ones([1, 1, 4, 4]), box, count, 1, sampling_ratio=2)
        self.assertEqual((out.item(), seen.fallbacks), (0.5, ["roi_align"]))

    def test_the_boxes_must_all_be_counted(self):
        counts = paddle.to_tensor([1], "int32")
        with self.assertRaisesRegex(ValueError, "counts 1 of 2"):
            roi_align(paddle.ones([1, 1, 4, 4]), paddle.ones([2, 4]), counts, 1)
