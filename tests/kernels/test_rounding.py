import paddle

from paddle_npu_plugin.testing import Array, Case, CaseTable, Rand

X = Rand([3, 40], -30, 30)


class TestRounding(CaseTable):
    cases = [
        Case("floor", paddle.floor, [X]),
        Case("ceil", paddle.ceil, [X]),
        Case("trunc", paddle.trunc, [X]),
        Case("rint", paddle._C_ops.rint, [X]),
        Case("round", paddle.round, [X]),
        Case("round", paddle.round, [X, 1], static=False),
        Case("round", paddle.round, [X, -1], static=False),
        Case(
            "round", paddle.round, [Array.of([-1.5, -0.5, 0.5, 2.5], "float32")], dtypes=["float32"]
        ),
    ]
