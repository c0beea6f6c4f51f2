from paddle.vision.ops import deform_conv2d

from paddle_npu_plugin.testing import Case, CaseTable, Rand

IMAGE = Rand([2, 4, 6, 5])


class TestDeformableConvolution(CaseTable):
    cases = [
        Case(
            "deformable_conv",
            deform_conv2d,
            [IMAGE, Rand([2, 24, 3, 5], 0.1, 0.9), Rand([6, 2, 3, 2])],
            {
                "mask": Rand([2, 12, 3, 5]),
                "stride": [2, 1],
                "padding": 1,
                "dilation": [1, 2],
                "deformable_groups": 2,
                "groups": 2,
            },
        ),
        Case(
            "deformable_conv",
            deform_conv2d,
            [IMAGE, Rand([2, 18, 4, 3], -3, 3), Rand([3, 4, 3, 3])],
            dtypes=["float32"],
        ),
    ]
