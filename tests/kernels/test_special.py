import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.testing.values import Array

POSITIVE, WIDE = Rand([3, 20], 0.5, 12), Rand([3, 20], -10, 10)
# On both sides of zero, away from the poles.
BETWEEN_POLES = np.add.outer(np.arange(-6, 6), [0.125, 0.375, 0.75])


class TestSpecial(CaseTable):
    cases = [
        Case("erf", paddle.erf, [Rand([3, 20], -3, 3)]),
        Case("erfinv", paddle.erfinv, [Rand([3, 20], -0.9, 0.9)]),
        Case("erfinv", paddle.erfinv, [Rand([3, 20], -0.9, 0.9)], dtypes=["float64"]),
        Case("lgamma", paddle.lgamma, [POSITIVE]),
        Case("gammaln", paddle.gammaln, [POSITIVE]),
        Case("digamma", paddle.digamma, [POSITIVE]),
        Case("polygamma", paddle.polygamma, [POSITIVE, 2]),
        Case(
            "polygamma", paddle.polygamma, [Array.of([0, -1, -2], "float32"), 2], dtypes=["float32"]
        ),
        Case(
            "gammaincc",
            paddle.gammaincc,
            [POSITIVE, POSITIVE],
            dtypes=["float32", "float64", "float16", "bfloat16"],
            static=False,
        ),
        *(Case(name, getattr(paddle, name), [WIDE]) for name in ("i0", "i0e", "i1", "i1e")),
        *(
            Case(name, getattr(paddle, name), [Rand([2], 0, 0)], dtypes=["float32"])
            for name in ("i1", "i1e")
        ),
    ]

    def assert_accurate(self, function, values):
        """Each element on its own, against the CPU's float64."""
        values = values.astype("float32")
        with on_device("cpu"):
            want = function(paddle.to_tensor(values, "float64")).numpy()
        for dtype, tolerance in (("float32", 5e-6), ("float64", 1e-12)):
            got = function(paddle.to_tensor(values.astype(dtype))).numpy()
            np.testing.assert_allclose(got, want, rtol=tolerance)

    def test_bessel_functions_are_accurate_everywhere(self):
        values = np.concatenate([np.linspace(-30, 30, 241), np.geomspace(1e-10, 1e10, 41)])
        self.assert_accurate(paddle.i0e, values)
        self.assert_accurate(paddle.i1e, values)

    def test_polygamma_is_accurate_everywhere(self):
        values = np.concatenate([BETWEEN_POLES.ravel(), np.geomspace(1e-2, 1e3, 41)])
        for order in (1, 2, 3, 6, 10):
            self.assert_accurate(lambda x, order=order: paddle.polygamma(x, order), values)
