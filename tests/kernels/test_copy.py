import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand


class TestCopy(CaseTable):
    cases = [
        Case("assign", paddle.assign, [Rand([3, 4])]),
        Case("full", paddle.full, [[3, 4], 1, Case.DTYPE]),
        Case("full_like", paddle.full_like, [Rand([3, 4]), 1]),
    ]
