import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array


class Distinct(Rand):
    """No ties, whose order is open."""

    def draw(self, dtype, rng):
        return Array.of(rng.permutation(np.prod(self.shape)).reshape(self.shape) * 3, dtype)


X = Distinct([2, 6, 2])
FLOAT32 = ["float32"]
NANS = Array.of([[np.nan, 2, 5, np.nan, 7, 1], [4, 2, 9, 3, 8, 7]], "float32")
FEW = Rand([7, 3], 0, 2, "int32")
BOUNDS = Array.of([[1, 3, 3, 7], [0, 2, 4, 6]], "int32")


def with_ties(api):
    """Calls `api` on a few whole numbers, in the dtype of its first argument."""
    return lambda like, x: api(x.astype(like.dtype))


def median(name, mode):
    kept = slice(2 if mode == "min" else 1)
    return lambda x, axes: getattr(_C_ops, name)(x, axes, False, mode)[kept]


def accuracy(scores, label):
    return paddle.metric.accuracy(scores, label, k=2)


class TestSort(CaseTable):
    cases = [
        Case("argsort", _C_ops.argsort, [X, 1, True, True], dtypes=["float64"]),
        Case("argsort", _C_ops.argsort, [X, 1, False, True]),
        Case("topk", paddle.topk, [X, 3, 1]),
        Case("topk", paddle.topk, [Rand([]), 1], dtypes=FLOAT32),
        Case("topk_v1", lambda x: _legacy_C_ops.top_k(x, "k", 2), [Distinct([2, 5])], static=False),
        Case("kthvalue", paddle.kthvalue, [X, 2, 1]),
        Case("mode", paddle.mode, [X, 1]),
        Case("mode", paddle.mode, [FEW, 0], dtypes=["int32"]),
        *(
            Case(name, median(name, mode), [X, [1]])
            for name in ("median", "nanmedian")
            for mode in ("avg", "min")
        ),
        Case("median", paddle.median, [Array.of([3, 1, 1, 4, 2, 2], "float32")], dtypes=FLOAT32),
        Case("median", median("median", "min"), [NANS, [1]], dtypes=FLOAT32),
        Case("nanmedian", paddle.nanmedian, [NANS, 1], dtypes=FLOAT32),
        Case("nanmedian", paddle.nanmedian, [X, [0, 2], True], dtypes=FLOAT32),
        Case(
            "searchsorted",
            lambda x, y: paddle.searchsorted(y.astype(x.dtype), x, True, True),
            [Rand([2, 5], 0, 8), BOUNDS],
            order=0,
        ),
        Case("accuracy", accuracy, [Rand([7, 3]), Rand([7, 1], 0, 2, "int64")], order=0),
    ]

    def test_picking_a_scalar_passes_its_gradient_on(self):
        x = paddle.to_tensor(2.0, stop_gradient=False)
        for picked, _ in (paddle.kthvalue(x, 1), paddle.mode(x)):
            self.assertEqual(paddle.grad(picked, x, paddle.to_tensor(3.0))[0].item(), 3)

    def test_minus_infinity_sorts_before_every_bound(self):
        found = paddle.searchsorted(paddle.to_tensor([1.0, 2.0]), paddle.to_tensor([-np.inf]))
        self.assertEqual(found.tolist(), [0])


class TestCounting(CaseTable):
    cases = [
        Case(
            "bincount",
            paddle.bincount,
            [Rand([20], 0, 6)],
            {"minlength": 9},
            dtypes=["int32", "int64"],
        ),
        Case("bincount", paddle.bincount, [Rand([20], 0, 6, "int32"), Rand([20])], order=0),
        Case("histogram", paddle.histogram, [Rand([30], -9, 9), 7]),
        Case(
            "histogram",
            paddle.histogram,
            [Rand([30]), 4, -1, 1, Rand([30], 0, 1), True],
            dtypes=FLOAT32,
            order=0,
        ),
        Case(
            "unique",
            with_ties(lambda x: paddle.unique(x, True, True, True)),
            [Rand([]), FEW],
            order=0,
        ),
        *(
            Case("unique", paddle.unique, [FEW, True, True, True, axis, "int32"], dtypes=["int32"])
            for axis in (0, 1)
        ),
        Case(
            "unique_consecutive",
            with_ties(lambda x: paddle.unique_consecutive(x, True, True)),
            [Rand([]), FEW],
            order=0,
        ),
        Case(
            "unique_consecutive",
            paddle.unique_consecutive,
            [Rand([12, 2], 0, 1), True, True, 0],
            dtypes=["int64"],
        ),
    ]

    def test_an_empty_histogram_counts_in_integers(self):
        counts = paddle.histogram(paddle.zeros([0]), 2)
        self.assertEqual((counts.tolist(), counts.dtype), ([0, 0], paddle.int64))

    def test_a_negative_value_has_no_bin(self):
        with self.assertRaises(ValueError):
            paddle.bincount(paddle.to_tensor([1, -1]))
