import numpy as np
import paddle
from paddle.vision import ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

SIZES = Array.of(np.array([[64, 48], [40, 56]]), "int32")
ANCHORS, VARIANCE = [10, 13, 16, 30], [0.1, 0.1, 0.2, 0.2]
FEATURES, IMAGE = Rand([1, 2, 3, 4]), Rand([1, 3, 24, 40])
FLOAT32 = {"dtypes": ["float32"]}


def code(priors, variance, targets, *args):
    """Moves the priors' second corners beyond their first."""
    priors = paddle.concat([priors[:, :2] - 4, priors[:, 2:]], axis=1)
    return ops.box_coder(priors, variance, targets, *args)


class TestDetection(CaseTable):
    cases = [
        Case("box_coder", code, [Rand([5, 4], 0, 2), Rand([5, 4], 0.5, 1), Rand([3, 4])]),
        Case(
            "box_coder",
            code,
            [Rand([5, 4], 0, 2), VARIANCE, Rand([3, 5, 4]), "decode_center_size", False],
            **FLOAT32,
        ),
        Case(
            "box_coder",
            code,
            [Rand([3, 4], 0, 2), Rand([3, 4]), Rand([3, 5, 4]), "decode_center_size", True, 1],
        ),
        Case("prior_box", ops.prior_box, [FEATURES, IMAGE, [4.0, 8.0], [9.0, 12.0], [2.0, 3.0]]),
        Case(
            "prior_box",
            ops.prior_box,
            [
                FEATURES,
                IMAGE,
                [4.0],
                [9.0],
                [1.0, 2.0],
                VARIANCE,
                True,
                True,
                [6.0, 7.0],
                0.3,
                True,
            ],
            **FLOAT32,
        ),
        Case("yolo_box", ops.yolo_box, [Rand([2, 16, 3, 4]), SIZES, ANCHORS, 3, 0.3, 8]),
        Case(
            "yolo_box",
            ops.yolo_box,
            [Rand([2, 18, 3, 4]), SIZES, ANCHORS, 3, 0.4, 8, False],
            {"scale_x_y": 1.2, "iou_aware": True},
            **FLOAT32,
        ),
    ]
