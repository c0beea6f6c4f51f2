import numpy as np
import paddle
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import TOLERANCE, Array
from tests.kernels.gradients import integer_gradients
from tests.kernels.legacy import legacy_case

X, ROW, MASK = Rand([3, 4, 5]), Rand([5]), Rand([3, 4, 5], dtype="bool")
EDGES = np.array([0, 1, -1, np.inf, -np.inf, np.nan], "float32")
PAIRS = [Array.of(grid) for grid in np.meshgrid(EDGES, EDGES)]
COMPLEX_EDGES = np.stack(np.meshgrid(EDGES, EDGES), -1).view("complex64").ravel()
COMPLEX_PAIRS = [Array.of(grid) for grid in np.meshgrid(COMPLEX_EDGES, COMPLEX_EDGES)]
RELATIONS = ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
LOGIC = ("logical_and", "logical_or", "logical_xor")
INEXACT = list(TOLERANCE)
TESTS = ("isnan", "isinf", "isfinite", "logical_not")


def rows(names, args, **options):
    return [Case(name, getattr(_C_ops, name), args, **options) for name in names]


def in_place(name):
    def api(x, y):
        return getattr(x.clone(), f"{name}_")(y)

    return Case(name, api, [X, ROW], dtypes=["float32", "bool"], static=False)


def mask():
    return paddle.to_tensor([True, False, True, True, False])


class TestComparison(CaseTable):
    cases = [
        *rows(RELATIONS + LOGIC, [X, ROW]),
        *rows(RELATIONS + LOGIC, PAIRS, dtypes=["float32"]),
        *(
            legacy_case(f"{name}_raw", "X Y", "Out", [Rand([3, 5, 5]), ROW], op=name, axis=1)
            for name in RELATIONS
        ),
        *rows(RELATIONS, COMPLEX_PAIRS, dtypes=["complex64"]),
        *map(in_place, ["equal", "less_than", "logical_and"]),
        *rows(TESTS, [X]),
        *rows(TESTS, [Array.of(EDGES)], dtypes=["float32"]),
        *rows(TESTS, [Array.of(COMPLEX_EDGES)], dtypes=["complex64"]),
        Case("isclose", paddle.isclose, [X, X, 0.25, 0.5]),
        Case(
            "isclose",
            lambda x: x.isclose(x, equal_nan=True),
            PAIRS[:1],
            dtypes=["float32"],
            static=False,
        ),
        Case("allclose", paddle.allclose, [X, X, 0.25, 0.5], static=False),
        Case("allclose", paddle.allclose, [X, X, 0.25, 5.0], static=False),
        Case("allclose", paddle.allclose, [Rand([0]), Rand([0])], dtypes=["float32"]),
        Case("equal_all", paddle.equal_all, [X, X]),
        Case("equal_all", paddle.equal_all, [X, ROW], dtypes=["float32"]),
        Case("equal_all", lambda x: paddle.equal_all(x, x), [X]),
        Case("accuracy_check", _C_ops.accuracy_check, [X, X, "f", 0.1, 5.0, False], static=False),
        Case("is_empty", paddle.is_empty, [X], static=False),
        Case("is_empty", paddle.is_empty, [Rand([2, 0])], dtypes=["float32"]),
    ]

    def test_a_failed_accuracy_check_raises(self):
        with self.assertRaisesRegex(Exception, "accuracy check of f failed"):
            _C_ops.accuracy_check(paddle.ones([2]), paddle.zeros([2]), "f", 0.1, 0.1, False)

    def test_a_tensor_is_compared_with_itself_in_place(self):
        x = paddle.to_tensor([2.0, np.nan])
        self.assertEqual(x.equal_(x).tolist(), [True, False])

    def test_tiny_numbers_differ_from_zero(self):
        self.assertFalse(paddle.equal(paddle.to_tensor(1e-20), paddle.to_tensor(0.0)).item())

    def test_nothing_finite_is_close_to_infinity(self):
        self.assertFalse(paddle.isclose(paddle.to_tensor(1.0), paddle.to_tensor(np.inf)).item())


def fill_by_where(x, chosen, value):
    """The CPU's gradient of the value is wrong."""
    return paddle.where(chosen, value, x)


class TestSelection(CaseTable):
    cases = [
        Case("where", paddle.where, [MASK, X, X], order=1),
        Case(
            "where", paddle.where, [Rand([4, 1], dtype="bool"), X, ROW], dtypes=["float32"], order=1
        ),
        Case(
            "masked_fill",
            paddle.masked_fill,
            [X, Rand([4, 1], dtype="bool"), Rand([])],
            reference=fill_by_where,
            dtypes=INEXACT,
        ),
        Case("masked_fill", paddle.masked_fill, [X, MASK, Rand([])], order=0),
        Case("masked_fill", paddle.masked_fill, [ROW, MASK, 1.5], dtypes=["float32"]),
        Case(
            "masked_fill",
            paddle.masked_fill,
            [Rand([]), Rand([], dtype="bool"), Rand([1])],
            dtypes=["float32"],
            order=0,
        ),
        integer_gradients("where", lambda x, y: paddle.where(mask(), x, y), [ROW, ROW]),
    ]

    def test_a_fill_value_collects_its_gradient(self):
        for dtype in ("float32", "bool", "int8", "int16", "int32", "int64", "uint8"):
            x, value = (
                paddle.to_tensor(np.ones(shape, dtype), stop_gradient=False) for shape in (5, ())
            )
            seed = paddle.to_tensor(np.array([1, 2, 3, 4, 5], dtype))
            with self.on_device_only():
                dx, dvalue = paddle.grad(x.masked_fill(mask(), value), [x, value], seed)
            np.testing.assert_array_equal(dx.numpy(), np.array([0, 2, 0, 0, 5], dtype))
            np.testing.assert_array_equal(dvalue.numpy(), np.array(8, dtype))
