import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

KERNEL = "cross_entropy_with_softmax"


def classes(*shape, dtype="int64"):
    return Rand(shape, 0, 4, dtype)


def loss(x, label, soft=False, use_softmax=True, ignore_index=-100, axis=-1):
    softmax, losses = _C_ops.cross_entropy_with_softmax(
        x, label.detach(), soft, use_softmax, True, ignore_index, axis
    )
    return softmax.detach(), losses


def with_ignored(index):
    return Array.of([[1], [index], [4]], "int64")


def of_probabilities(p, label, soft):
    return _legacy_C_ops.cross_entropy(p, label.detach(), "soft_label", soft, "ignore_index", 2)


def of_probabilities2(p, label):
    return _legacy_C_ops.cross_entropy2(p, label, "ignore_index", 2)[0]


def nll(x, label, weight=None, **options):
    return F.nll_loss(x, label, weight if weight is None else weight.detach(), **options)


def nll_by_definition(x, label, weight=None, *, reduction, **options):
    """Where it reduces, the CPU's kernel writes beyond its result for each ignored label."""
    losses = nll(x, label, weight, reduction="none", **options)
    total = nll(-paddle.ones_like(x), label, weight, reduction="none", **options).sum()
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / total}[reduction]


def margin(x, label, *margins):
    return _C_ops.margin_cross_entropy(x, label, True, 0, 0, 1, *margins, 4.0)[1]


def margin_by_definition(x, label, stretch, shift, drop):
    moved = paddle.cos(stretch * paddle.acos(x) + shift) - drop
    logits = paddle.where(label == paddle.arange(x.shape[-1]), moved, x)
    return F.cross_entropy(4 * logits, label, reduction="none")


class TestCrossEntropy(CaseTable):
    cases = [
        Case(KERNEL, loss, [Rand([2, 3, 5]), classes(2, 3, 1)]),
        Case(KERNEL, loss, [Rand([5]), classes(1, dtype="int32")]),
        Case(KERNEL, loss, [Rand([2, 5, 3]), classes(2, 1, 3)], {"axis": 1, "ignore_index": 2}),
        *(
            Case(KERNEL, loss, [Rand([3, 5]), with_ignored(index)], {"ignore_index": index})
            for index in (-100, 0, 255)
        ),
        Case(KERNEL, loss, [Rand([2, 5, 3]), Rand([2, 5, 3], 0, 0.4), True], {"axis": 1}),
        Case(KERNEL, loss, [Rand([3, 5], 0.1, 1), Rand([3, 5], 0, 0.4), True, False]),
        Case(KERNEL, loss, [Rand([3, 5], 0.1, 1), with_ignored(-100), False, False]),
        Case(
            "cross_entropy",
            of_probabilities,
            [Rand([9, 5], 0.1, 1), classes(9, 1), False],
            static=False,
        ),
        Case(
            "cross_entropy",
            of_probabilities,
            [Rand([3, 5], 0.1, 1), Rand([3, 5], 0, 1), True],
            static=False,
        ),
        Case(
            "cross_entropy2", of_probabilities2, [Rand([9, 5], 0.1, 1), classes(9, 1)], static=False
        ),
        *(
            Case(
                "nll_loss",
                nll,
                args,
                {"reduction": reduction, "ignore_index": 2},
                reference=nll_by_definition,
            )
            for reduction in ("none", "mean", "sum")
            for args in (
                [Rand([9, 5], -3, 0), classes(9)],
                [Rand([2, 5, 3, 2], -3, 0), classes(2, 3, 2), Rand([5], 0.5, 2)],
            )
        ),
        Case("nll_loss", nll, [Rand([1, 5]), Array.of([-100], "int64")]),
        *(
            Case(
                "margin_cross_entropy",
                margin,
                [Rand([4, 5], -0.9, 0.9), classes(4, 1), *margins],
                reference=margin_by_definition,
            )
            for margins in ((1.0, 0.0, 0.25), (1.25, 0.5, 0.0))
        ),
    ]

    def test_cross_entropy2_takes_labels_without_the_last_axis(self):
        p = paddle.to_tensor([[0.5, 0.25, 0.25]] * 2, stop_gradient=False)
        with self.on_device_only():
            of_probabilities2(p, paddle.to_tensor([1, 0])).backward()
        self.assertEqual(p.grad.tolist(), [[0, -4, 0], [-2, 0, 0]])

    def test_the_gradient_of_cross_entropy2(self):
        for dtype in ("float16", "bfloat16", "float32", "float64"):
            p = paddle.to_tensor([[0.5, 0.25, 0.25]] * 2).astype(dtype).detach()
            p.stop_gradient = False
            with self.on_device_only():
                of_probabilities2(p, paddle.to_tensor([[1], [2]])).backward()
            self.assertEqual(p.grad.astype("float32").tolist(), [[0, -4, 0], [0, 0, 0]])

    def test_a_large_loss_is_not_clamped(self):
        """The CPU's stops at 64."""
        for dtype in ("float32", "float64"):
            x = paddle.to_tensor([[0, -200]], dtype)
            self.assertEqual(F.cross_entropy(x, paddle.to_tensor([1])).item(), 200)

    def test_a_soft_label_of_zero_cancels_a_masked_class(self):
        x, label = paddle.to_tensor([[1, -np.inf]]), paddle.to_tensor([[1.0, 0.0]])
        self.assertEqual(F.cross_entropy(x, label, soft_label=True).item(), 0)

    def test_a_label_out_of_range_raises(self):
        for dtype in ("float32", "float64"):
            with self.assertRaisesRegex(Exception, "out of range"):
                loss(paddle.ones([1, 3], dtype), paddle.to_tensor([[3]]))[1].numpy()

    def test_cost(self):
        x, label, ones = paddle.ones([4, 9]), paddle.ones([4, 1], "int64"), paddle.ones([4, 1])
        x.stop_gradient = False
        with self.on_device_only() as seen:
            paddle.grad(loss(x, label)[1], x, ones)
        self.assertEqual((len(seen.launches), seen.syncs, seen.h2d_copies), (7, 0, 0))
