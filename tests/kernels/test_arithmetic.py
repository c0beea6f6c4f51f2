import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand


class TestArithmetic(CaseTable):
    cases = [
        Case("add", paddle.add, [Rand([3, 4, 5]), Rand([4, 1])]),
        Case("add", paddle.add, [Rand([]), Rand([0, 3])]),
    ]
