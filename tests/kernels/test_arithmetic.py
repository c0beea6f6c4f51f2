from functools import partial

import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand, skip_before_3_3
from paddle_npu_plugin.testing.values import TOLERANCE, Array
from tests.kernels.gradients import integer_gradients
from tests.kernels.legacy import legacy_op

X, COLUMN, POSITIVE = Rand([3, 4, 5], -9, 9), Rand([4, 1], 1, 3), Rand([3, 4, 5], 1, 3)
MIDDLE, NEGATIVE = Rand([4], 1, 3), Rand([5], -4, -1)
FLOATS = ["float32", "float64", "float16", "bfloat16"]
REALS = [*FLOATS, "int32", "int64"]
COMPLEXES = ["complex64", "complex128"]


def nonzero(api):
    """Keeps a bool divisor from being False."""
    return lambda x, y, *rest: api(x, paddle.ones_like(y) if y.dtype == paddle.bool else y, *rest)


def legacy(kernel, op, args=(POSITIVE, MIDDLE), **options):
    api = getattr(_legacy_C_ops, f"elementwise_{op}")
    return Case(
        f"{kernel}_raw", nonzero(api), [*args, "axis", 1], static=False, views=False, **options
    )


def fused(op):
    api = nonzero(getattr(_C_ops, f"fused_elementwise_{op}"))
    attributes = [-1, "", 0.0, 0.0, 1.0, [], 1.0, 1.0, 1.0]
    return Case(f"fused_elementwise_{op}", api, [X, COLUMN, *attributes], static=False)


class TestFourOperations(CaseTable):
    cases = [
        Case("add", paddle.add, [X, COLUMN]),
        Case("add", paddle.add, [Rand([]), Rand([0, 3])]),
        Case("add", paddle.add, [X, Rand([5], dtype="float16")], dtypes=["float32"], order=0),
        Case("grad_add", _legacy_C_ops.grad_add, [X, X], static=False),
        Case("subtract", paddle.subtract, [X, COLUMN]),
        Case("subtract", paddle.subtract, [COLUMN, X], dtypes=["float32"]),
        Case("multiply", paddle.multiply, [X, COLUMN]),
        Case("multiply", paddle.multiply, [X, X]),
        Case(
            "multiply", paddle.multiply, [Rand([1, 3]), Rand([0, 1])], dtypes=["float32"], order=1
        ),
        Case("divide", nonzero(paddle.divide), [X, COLUMN], dtypes=[*FLOATS, "bool"]),
        Case("divide", paddle.divide, [X, COLUMN], dtypes=COMPLEXES, order=1),
        Case("divide", paddle.divide, [COLUMN, POSITIVE], dtypes=["float32"]),
        Case("add_n", paddle.add_n, [[X, X, X, X]]),
        Case("add_n", paddle.add_n, [[X]], dtypes=["float32"]),
        *map(fused, ["add", "sub", "mul", "div"]),
        integer_gradients("add", paddle.add, [X, COLUMN]),
        integer_gradients("subtract", paddle.subtract, [X, COLUMN]),
        integer_gradients("multiply", paddle.multiply, [X, X]),
    ]

    def test_complex_double_gradients_of_a_quotient_conjugate(self):
        x, y, seed, u, v = values = 1 + 2j, 2 - 1j, 0.5 + 1j, 3 + 1j, -1 + 2j
        want = [
            -seed * np.conj(v / y**2),
            seed * np.conj(2 * v * x / y**3 - u / y**2),
            u / y - v * x / y**2,
        ]
        for dtype in COMPLEXES:
            x, y, seed, u, v = (paddle.to_tensor([z], dtype, stop_gradient=False) for z in values)
            with self.on_device_only():
                first = paddle.grad(x / y, [x, y], seed, create_graph=True)
                got = paddle.grad(first, [x, y, seed], [u, v])
            np.testing.assert_allclose([z.item() for z in got], want, rtol=TOLERANCE[dtype])

    def test_add_grad_launches_nothing_and_keeps_the_seed(self):
        x, y = (paddle.to_tensor([1.0, 2.0], stop_gradient=False) for _ in range(2))
        out, seed = x + y, paddle.to_tensor([3.0, 4.0])
        with self.on_device_only() as seen:
            dx, dy = paddle.grad(out, [x, y], seed)
        self.assertEqual(seen.launches, [])
        dx.add_(dy)
        self.assertEqual((dy.tolist(), seed.tolist()), ([3, 4], [3, 4]))


class TestLegacyAxis(CaseTable):
    cases = [
        legacy("add", "add", order=1),
        legacy("subtract", "sub", order=1),
        legacy("subtract", "sub", (MIDDLE, X), order=1, dtypes=["float32"]),
        legacy("multiply", "mul", order=1),
        legacy("divide", "div", (X, MIDDLE), order=1),
        legacy("maximum", "max"),
        legacy("minimum", "min"),
        legacy("remainder", "mod"),
        legacy("floor_divide", "floordiv"),
        legacy("elementwise_pow", "pow"),
    ]


def gradient_op(kernel, op, inputs, outputs, **options):
    """Each input has the shape of x, or of y if its name contains a Y."""
    args = [MIDDLE if "Y" in name else POSITIVE for name in inputs.split()]
    api = legacy_op(f"elementwise_{op}", inputs, outputs, axis=1)
    return Case(kernel, api, args, order=0, static=False, views=False, **options)


def multiply_double(x, y, dout, ddx, ddy):
    """By the definition: the CPU does not conjugate."""
    return dout * conj(ddy), dout * conj(ddx), ddx * y + x * ddy


def multiply_triple(x, y, dout, ddx, ddy, d_dx, d_dy, d_ddout):
    return (
        d_ddout * conj(ddy),
        d_ddout * conj(ddx),
        d_dx * ddy + ddx * d_dy,
        dout * conj(d_dy) + d_ddout * conj(y),
        dout * conj(d_dx) + d_ddout * conj(x),
    )


def conj(x):
    return x.conj() if x.is_complex() else x


def defined_by(reference, kernel, op, inputs, outputs):
    api, args = legacy_op(f"elementwise_{op}", inputs, outputs, axis=-1), [X] * len(inputs.split())
    return Case(kernel, api, args, reference=reference, order=0, static=False, views=False)


class TestGradientOps(CaseTable):
    """Eager mode decomposes these kernels."""

    cases = [
        gradient_op("add_double_grad", "add_grad_grad", "Y DOut DDX DDY", "DDOut"),
        gradient_op("add_double_grad", "add_grad_grad", "Y DOut DDX", "DDOut"),
        gradient_op("add_triple_grad", "add_triple_grad", "DDX DDY D_DDOut", "D_DDX D_DDY"),
        gradient_op("subtract_double_grad", "sub_grad_grad", "Y DOut DDX DDY", "DDOut"),
        gradient_op("subtract_double_grad", "sub_grad_grad", "Y DOut DDY", "DDOut"),
        gradient_op(
            "multiply_double_grad",
            "mul_grad_grad",
            "X Y DOut DDX DDY",
            "X@GRAD Y@GRAD DDOut",
            dtypes=REALS,
        ),
        gradient_op(
            "multiply_double_grad", "mul_grad_grad", "X Y DOut DDX", "Y@GRAD DDOut", dtypes=REALS
        ),
        defined_by(
            multiply_double,
            "multiply_double_grad",
            "mul_grad_grad",
            "X Y DOut DDX DDY",
            "X@GRAD Y@GRAD DDOut",
        ),
        defined_by(
            multiply_triple,
            "multiply_triple_grad",
            "mul_triple_grad",
            "X Y DOut DDX DDY D_DX D_DY D_DDOut",
            "D_X D_Y D_DOut D_DDX D_DDY",
        ),
    ]


class TestRoundingDivision(CaseTable):
    cases = [
        Case("floor_divide", paddle.floor_divide, [X, COLUMN]),
        Case("floor_divide", paddle.floor_divide, [X, NEGATIVE], dtypes=REALS),
        Case("trunc_divide", partial(paddle.divide, rounding_mode="trunc"), [X, COLUMN]),
        Case("remainder", paddle.remainder, [X, COLUMN]),
        Case("remainder", paddle.remainder, [X, NEGATIVE]),
        integer_gradients("remainder", paddle.remainder, [X, NEGATIVE]),
        Case(
            "floor_divide",
            paddle.floor_divide,
            [Array.of([1, -1, 1, -1, 0.0], "float32"), Array.of([0.1, np.inf, 0, 0, 0], "float32")],
            dtypes=["float32"],
        ),
    ]

    @skip_before_3_3("divides in floating point, then truncates")
    def test_large_integers_keep_their_digits(self):
        x, y = paddle.to_tensor([2**60 + 7, -(2**60) - 7]), paddle.to_tensor([2, 2])
        quotient = paddle.divide(x, y, rounding_mode="trunc")
        self.assertEqual(quotient.tolist(), [2**59 + 3, -(2**59) - 3])


class TestPowers(CaseTable):
    cases = [
        Case("elementwise_pow", paddle.pow, [POSITIVE, COLUMN], dtypes=REALS),
        Case(
            "elementwise_pow",
            paddle.pow,
            [Array.of([0, 0, -2.0, 3], "float32"), Array.of([0, 2, 3.0, 0], "float32")],
            dtypes=["float32"],
        ),
    ]

    def test_negative_powers_of_integers_truncate(self):
        for shape in ([5], [1] * 8 + [5]):
            x, y = (np.reshape(row, shape) for row in ([2, 1, -1, -1, 3], [-1, -5, -3, -2, 2]))
            with self.on_device_only():
                out = paddle.pow(paddle.to_tensor(x), paddle.to_tensor(y))
            self.assertEqual(out.numpy().ravel().tolist(), [0, 1, -1, 1, 9])

    def test_complex_gradients_conjugate_the_derivative_only(self):
        base, power, seed = 1.5 - 2j, 0.5 + 1j, 2 + 1j
        value = base**power
        want = [value, *(seed * np.conj([power * value / base, np.log(base) * value]))]
        for dtype in COMPLEXES:
            x, y = (
                paddle.to_tensor(np.array([z], dtype), stop_gradient=False) for z in (base, power)
            )
            with self.on_device_only():
                out = x**y
                got = [out, *paddle.grad(out, [x, y], paddle.to_tensor([seed], dtype))]
            np.testing.assert_allclose([z.item() for z in got], want, rtol=TOLERANCE[dtype])

    def test_integer_gradients_truncate_once(self):
        for dtype in ("int32", "int64"):
            x, y = (paddle.to_tensor([n], dtype, stop_gradient=False) for n in (2, 3))
            with self.on_device_only():
                dx, dy = paddle.grad(x**y, [x, y], paddle.to_tensor([3], dtype))
            self.assertEqual((dx.item(), dy.item()), (36, 16))


def wide_atan2(x, y):
    """The CPU returns float64 for integers, but computes in float32."""
    return paddle.atan2(x.astype("float64"), y.astype("float64"))


class TestOtherBinaries(CaseTable):
    cases = [
        Case("atan2", paddle.atan2, [X, COLUMN], dtypes=FLOATS),
        Case("atan2", paddle.atan2, [X, COLUMN], dtypes=["int32", "int64"], reference=wide_atan2),
        Case("lerp", paddle.lerp, [X, COLUMN, Rand([5], 0, 1)]),
        Case("lerp", paddle.lerp, [Rand([]), Rand([]), 0.25], dtypes=["float32"]),
        Case("cross", paddle.cross, [X, X]),
        Case("cross", paddle.cross, [Rand([3, 2, 3]), Rand([3, 2, 3]), -1], dtypes=["float32"]),
        Case("kron", paddle.kron, [X, Rand([2, 3])]),
        Case("kron", paddle.kron, [Rand([2] * 5), Rand([2] * 5)], dtypes=["float32"]),
        Case("kron", paddle.kron, [Rand([2, 0]), Rand([3])], dtypes=["float32"]),
        integer_gradients("cross", paddle.cross, [X, X]),
        integer_gradients("kron", paddle.kron, [X, COLUMN]),
    ]
