import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array
from tests.kernels.gradients import integer_gradients

X, ROW = Rand([3, 4, 5], -3, 3), Rand([5], -3, 3)
EDGES = np.array([0, 1, -1, np.inf, -np.inf, np.nan], "float32")
PAIRS = [Array.of(grid) for grid in np.meshgrid(EDGES, EDGES)]
BINARIES = ("maximum", "minimum", "fmax", "fmin", "heaviside")
REALS = ["float32", "float64", "float16", "bfloat16", "int32", "int64"]
COMPLEXES = ["complex64", "complex128"]


class TestBounds(CaseTable):
    cases = [
        Case("abs", paddle.abs, [X], dtypes=REALS),
        Case("abs", paddle.abs, [X], dtypes=COMPLEXES, order=1),
        Case("sign", paddle.sign, [X]),
        Case("sign", paddle.sign, [Array.of(EDGES)], dtypes=["float32"]),
        Case("clip", paddle.clip, [X, -1, 2]),
        Case("clip", paddle.clip, [Array.of(EDGES), None, 1], dtypes=["float32"]),
        Case("clip", paddle.clip, [Rand([]), 0.1], dtypes=["float32", "float16"]),
        *(Case(name, getattr(paddle, name), [X, ROW]) for name in BINARIES),
        *(Case(name, getattr(paddle, name), PAIRS, dtypes=["float32"]) for name in BINARIES),
        *(integer_gradients(name, getattr(paddle, name), [X, ROW]) for name in BINARIES),
        *(integer_gradients("abs", paddle.abs, [X], order) for order in (1, 2)),
        integer_gradients("clip", lambda x: paddle.clip(x, -1, 2), [X]),
    ]

    def test_crossed_bounds_are_refused(self):
        with self.assertRaisesRegex(Exception, "min must not be greater"):
            paddle.clip(paddle.ones([2]), 2.0, 1.0)

    def test_complex_magnitude_does_not_overflow(self):
        x = paddle.to_tensor([3e30 + 4e30j, 0j, complex(np.inf, np.inf)], "complex64")
        np.testing.assert_allclose(x.abs().numpy(), [5e30, 0, np.inf], rtol=1e-6)
