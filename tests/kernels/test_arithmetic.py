import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand

X, COLUMN = Rand([3, 4, 5]), Rand([4, 1], 1, 3)


class TestArithmetic(CaseTable):
    cases = [
        Case("add", paddle.add, [X, COLUMN], order=1),
        Case("add", paddle.add, [Rand([]), Rand([0, 3])], order=1),
        Case("subtract", paddle.subtract, [X, COLUMN], order=1),
        Case("multiply", paddle.multiply, [X, COLUMN], order=1),
        Case("divide", paddle.divide, [X, COLUMN], order=1, dtypes=["float32", "complex64"]),
        Case("add_n", paddle.add_n, [[X, X, X, X]]),
        Case("where", paddle.where, [Rand([3, 4, 5], dtype="bool"), X, X]),
    ]
