import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array
from paddle_npu_plugin.testing.versions import newer_op

X = Rand([3, 4, 5])
NEAR_ONE = Rand([2, 3, 2], 0.5, 2)
FLOAT32 = ["float32"]


def legacy(op, everything):
    """The operator of old programs, which reaches a `_raw` kernel when it reduces every axis."""
    return lambda x: getattr(_legacy_C_ops, op)(x, "dim", [0, 1, 2], "reduce_all", everything)


def multiplied(x, *_):
    """The CPU's gradient of a complex product lacks the conjugate that multiply's has."""
    return x[0, :, 0] * x[0, :, 1] * x[1, :, 0] * x[1, :, 1]


class TestReduction(CaseTable):
    cases = [
        Case("sum", _C_ops.sum, [X, [0, -1], None, True]),
        Case("sum", paddle.sum, [Rand([0, 3]), 0], dtypes=FLOAT32),
        Case("sum", paddle.sum, [Rand([])], dtypes=["float32", "int32"]),
        Case("sum", paddle.sum, [X, 1, "float64"], dtypes=FLOAT32),
        Case("nansum", newer_op("nansum"), [X, [1], None, False]),
        Case(
            "nansum",
            newer_op("nansum"),
            [Array.of([1, np.nan], "float32"), [], None, False],
            dtypes=FLOAT32,
        ),
        Case("reduce_as", _C_ops.reduce_as, [X, Rand([4, 1])]),
        Case("mean", _C_ops.mean, [Rand([3, 4, 5], -9, 9), [0, 2], False]),
        Case("mean", paddle.mean, [Rand([0, 3]), 0], dtypes=FLOAT32),
        Case("mean_all", _C_ops.mean_all, [X]),
        *(
            Case(name, getattr(_C_ops, name), [Rand([9, 2], 0, 1), [1], False])
            for name in ("all", "any")
        ),
        *(
            Case(name, getattr(_C_ops, name), [X, [0, 2], False])
            for name in ("max", "min", "amax", "amin")
        ),
        Case("max", paddle.max, [Array.of([1, 3, 3], "float32")], dtypes=FLOAT32),
        Case("argmax", paddle.argmax, [X, 1]),
        Case("argmin", paddle.argmin, [X], {"dtype": "int32"}),
        Case("prod", _C_ops.prod, [NEAR_ONE, [0, 2], False, False], reference=multiplied),
        Case("prod", paddle.prod, [NEAR_ONE, 1, True], dtypes=FLOAT32),
        Case(
            "logsumexp",
            paddle.logsumexp,
            [X, [0, 2]],
        ),
        *(
            Case(f"{name}_raw", legacy(f"reduce_{name}", True), [X], order=0, static=False)
            for name in ("sum", "mean", "all", "any", "max", "min", "amax", "amin")
        ),
        Case("prod_infer", legacy("reduce_prod", False), [NEAR_ONE], order=0, static=False),
    ]

    def test_the_gradient_of_a_product_with_zeros_is_finite(self):
        x = paddle.to_tensor([[2.0, 0.0, 3.0], [0.0, 4.0, 0.0]], stop_gradient=False)
        with self.on_device_only():
            (dx,) = paddle.grad(x.prod(1), x)
        self.assertEqual(dx.tolist(), [[0, 6, 0], [0, 0, 0]])

    def test_the_gradient_of_a_complex_product_is_conjugated(self):
        x = paddle.to_tensor([1j, 2], stop_gradient=False)
        (dx,) = paddle.grad(x.prod(), x, paddle.to_tensor(1 + 0j))
        self.assertEqual(dx.tolist(), [2, -1j])

    def test_argmax_finds_the_nan_that_max_returns(self):
        self.assertEqual(paddle.to_tensor([1, np.nan, 3]).argmax().item(), 1)

    def test_an_empty_axis_has_no_extreme(self):
        for function in (paddle.max, paddle.amax, paddle.amin, paddle.argmax):
            with self.assertRaises(ValueError):
                function(paddle.zeros([0, 2]), 0)
