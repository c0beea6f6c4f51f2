import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

X = Rand([3, 4, 2])


class TestComplex(CaseTable):
    cases = [
        Case("complex", paddle.complex, [X, Rand([4, 1])]),
        Case("conj", paddle.conj, [X]),
        Case("conj", paddle.conj, [Rand([])], dtypes=["complex64"]),
        Case("angle", paddle.angle, [X]),
        Case("angle", paddle.angle, [Array.of([0, -1, np.nan], "float32")], dtypes=["float32"]),
        Case("angle", paddle.angle, [Array.of([0, -1], "complex64")], dtypes=["complex64"]),
    ]


class TestPartsWithoutViews(CaseTable):
    cases = [
        Case("real", paddle.real, [X]),
        Case("imag", paddle.imag, [X]),
        Case("as_real", paddle.as_real, [X], order=1),
        Case("as_complex", paddle.as_complex, [X], order=1),
    ]

    def setUp(self):
        self.addCleanup(paddle.set_flags, paddle.get_flags("FLAGS_use_stride_kernel"))
        paddle.set_flags({"FLAGS_use_stride_kernel": False})
