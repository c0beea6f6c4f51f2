import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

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
    ]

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
            with self.assertRaisesRegex(Exception, "out of"):
                loss(paddle.ones([1, 3], dtype), paddle.to_tensor([[3]]))[1].numpy()

    def test_cost(self):
        x, label, ones = paddle.ones([4, 9]), paddle.ones([4, 1], "int64"), paddle.ones([4, 1])
        x.stop_gradient = False
        with self.on_device_only() as seen:
            paddle.grad(loss(x, label)[1], x, ones)
        self.assertEqual((len(seen.launches), seen.syncs, seen.h2d_copies), (4, 0, 0))
