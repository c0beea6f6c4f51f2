import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.versions import newer_op

X = Rand([3, 40], -9, 9)


class TestScale(CaseTable):
    cases = [
        Case("scale", paddle.scale, [X, 2.5, -1.5]),
        Case("scale", paddle.scale, [X, -2.5, 3.5, False], static=False),
        Case("scale", paddle.scale, [X, 3.0], static=False),
        Case("scale", paddle.scale, [X, 3.0, 0.0, False], static=False),
        Case("scale", paddle.scale, [X, 1.0, 2.0], static=False),
        Case("div_scale", newer_op("div_scale"), [X, 2.5], static=False),
        Case("increment", paddle.increment, [Rand([1]), 2.5]),
    ]
