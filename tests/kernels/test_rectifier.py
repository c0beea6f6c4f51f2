import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, Rand

X, IMAGES = Rand([3, 40], -8, 8), Rand([2, 6, 3, 4])


class TestRectifier(CaseTable):
    cases = [
        Case("relu", F.relu, [X]),
        Case("relu6", F.relu6, [X]),
        Case("leaky_relu", F.leaky_relu, [X, 0.25]),
        Case("leaky_relu", F.leaky_relu, [X, -1.5], static=False),
        Case("leaky_relu", F.leaky_relu, [X, 3.0], static=False),
        Case("thresholded_relu", F.thresholded_relu, [X, 1.5, -2.0]),
        Case("hardtanh", F.hardtanh, [X, -1.5, 3.0]),
        Case("hardtanh", F.hardtanh, [X, 2.0, 1.0], static=False),
        Case("hard_shrink", F.hardshrink, [X, 2.5]),
        Case("hard_shrink", F.hardshrink, [X, -1.0], static=False),
        Case("softshrink", F.softshrink, [X, 2.5]),
        Case("hardsigmoid", F.hardsigmoid, [X]),
        Case("hardsigmoid", F.hardsigmoid, [X, 0.25, 0.375], static=False),
        Case("hardswish", F.hardswish, [X]),
        Case("prelu", F.prelu, [IMAGES, Rand([1])]),
        Case("prelu", F.prelu, [IMAGES, Rand([6])]),
        Case("prelu", F.prelu, [IMAGES, Rand([4]), "NHWC"]),
        Case("prelu", F.prelu, [Rand([]), Rand([1])], static=False),
        Case("prelu", paddle._C_ops.prelu, [IMAGES, Rand([1, 6, 3, 4]), "NCHW", "element"]),
        Case("maxout", F.maxout, [IMAGES, 3]),
        Case("maxout", F.maxout, [IMAGES, 2, -1]),
        Case(
            "maxout",
            lambda x: F.maxout(x.round() + (x - x.detach()), 3),
            [IMAGES],
            dtypes=["float64"],
            static=False,
        ),
    ]
