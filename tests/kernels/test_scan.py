import itertools

import numpy as np
import paddle
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

X = Rand([3, 5, 2])
FLOAT32 = ["float32"]
WITH_ZEROS = Array.of([[2, 0, 3, 0, 5], [0, 1, 2, 3, 4], [1, 2, 3, 4, 0]], "float32")
FORMS = list(itertools.product([False, True], repeat=2))


class TestScan(CaseTable):
    cases = [
        Case("cumsum", _C_ops.cumsum, [X, 1, False, False, False]),
        Case("cumsum", _C_ops.cumsum, [X, -1, True, True, True], dtypes=FLOAT32),
        Case("cumprod", paddle.cumprod, [X, 1]),
        *(
            Case("cumprod", _C_ops.cumprod, [WITH_ZEROS, 1, *form], dtypes=FLOAT32)
            for form in FORMS
        ),
        Case("logcumsumexp", paddle.logcumsumexp, [X, 1]),
        Case("logcumsumexp", paddle.logcumsumexp, [Rand([3, 4], -300, 300)], dtypes=["float64"]),
        *(
            Case("logcumsumexp", _C_ops.logcumsumexp, [X, 1, False, *form], dtypes=FLOAT32)
            for form in FORMS[1:]
        ),
        Case("cummax", paddle.cummax, [X, 1]),
        Case("cummin", paddle.cummin, [X], {"dtype": "int32"}),
    ]

    def test_logcumsumexp_of_infinities(self):
        x = paddle.to_tensor([-np.inf, -np.inf, 0, np.inf, 1])
        self.assertEqual(paddle.logcumsumexp(x).tolist(), [-np.inf, -np.inf, 0, np.inf, np.inf])
