import numpy as np
import paddle
from paddle import eye, grad, linalg, to_tensor, tril, triu

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

FLOATS = ["float32", "float64", "float16", "bfloat16"]
COLUMNS = Rand([2, 4, 3])


class Regular(Rand):
    """Symmetric and positive definite if `low` is positive; otherwise only well conditioned."""

    def draw(self, dtype, rng):
        noise = rng.uniform(-0.3, 0.3, self.shape)
        noise = noise @ noise.swapaxes(-1, -2) if self.low > 0 else noise
        return Array.of(noise + np.eye(*self.shape[-2:]), dtype)


SQUARE, POSITIVE = Regular([2, 4, 4]), Regular([2, 4, 4], low=1)


def unit_lower_transposed(a, b, *_):
    """The CPU kernel gives a gradient to the diagonal and superdiagonal, which it never reads."""
    return linalg.solve((tril(a, -1) + eye(4, dtype=a.dtype)).mT, b)


def r_alone(x):
    """The CPU's gradient crashes unless both factors have one."""
    q, r = linalg.qr(x)
    return r + q.sum() * 0


class TestLinalg(CaseTable):
    cases = [
        Case("inverse", linalg.inv, [SQUARE], dtypes=[*FLOATS, "complex64", "complex128"], order=1),
        Case("matrix_power", linalg.matrix_power, [SQUARE, 5]),
        Case("matrix_power", linalg.matrix_power, [SQUARE, 0]),
        Case("matrix_power", linalg.matrix_power, [SQUARE, -2], dtypes=["float32"]),
        Case("determinant", linalg.det, [SQUARE]),
        Case("determinant", linalg.det, [Rand([3, 3])], dtypes=["float32"]),
        Case("slogdet", linalg.slogdet, [SQUARE], static=False),
        Case("slogdet_v2", lambda x: list(paddle.compat.slogdet(x)), [SQUARE]),
        Case("triangular_solve", linalg.triangular_solve, [Regular([4, 4]), COLUMNS]),
        Case(
            "triangular_solve",
            linalg.triangular_solve,
            [SQUARE, COLUMNS, False, True, True],
            reference=unit_lower_transposed,
        ),
        Case("solve", linalg.solve, [Regular([4, 4]), COLUMNS]),
        Case("solve", linalg.solve, [Regular([4, 4]), Rand([4])]),
        Case("cholesky", linalg.cholesky, [POSITIVE], dtypes=FLOATS),
        Case("cholesky", linalg.cholesky, [POSITIVE, True]),
        *(
            Case(
                "cholesky_solve",
                lambda b, a, f=f: linalg.cholesky_solve(b, f(a), f is triu),
                [COLUMNS, SQUARE],
            )
            for f in (triu, tril)
        ),
        Case("qr", linalg.qr, [COLUMNS]),
        Case("qr", lambda x: linalg.qr(x)[1], [Regular([2, 3, 5])], reference=r_alone),
        Case("qr", linalg.qr, [Regular([3, 5]), "complete"], dtypes=["float32"]),
        Case("qr", linalg.qr, [COLUMNS, "complete"], order=0),
        Case("qr", linalg.qr, [Rand([3, 4]), "r"], order=0),
    ]

    def test_a_unitriangular_solve_gives_no_gradient_to_what_it_does_not_read(self):
        a = to_tensor([[5.0, 7.0], [2.0, 9.0]], stop_gradient=False)
        with self.on_device_only():
            x = linalg.triangular_solve(a, to_tensor([[1.0], [5.0]]), False, unitriangular=True)
            (slope,) = grad(x, a)
        self.assertEqual(x.tolist(), [[1], [3]])
        self.assertEqual(slope.tolist(), [[0, 0], [-1, 0]])

    def test_the_gradient_of_cholesky_solve_ignores_the_unused_triangle(self):
        factor = to_tensor([[1.0, 7.0], [2.0, 1.0]], stop_gradient=False)
        with self.on_device_only():
            x = linalg.cholesky_solve(to_tensor([[3.0], [7.0]]), factor)
            (slope,) = grad(x, factor)
        self.assertEqual(x.tolist(), [[1], [1]])
        self.assertEqual(slope.tolist(), [[-10, 0], [2, 2]])
