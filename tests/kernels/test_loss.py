import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

X = Rand([4, 5])
P = Rand([4, 5], 0.05, 0.95)
SIGMOID = "sigmoid_cross_entropy_with_logits"


def of_first(op):
    """Only the first argument has a gradient."""

    def call(x, *others):
        return op(x, *(y.detach() if hasattr(y, "detach") else y for y in others))

    return call


def sigmoid_ignoring(x, label, normalize):
    label = label.astype(x.dtype)
    return _C_ops.sigmoid_cross_entropy_with_logits(x, label, None, normalize, -1)


def hsigmoid(x, label, weight, *others):
    return F.hsigmoid_loss(x, label, 6, weight, *others)


def hinge(x, label):
    return _C_ops.hinge_loss(x, label.astype(x.dtype))


TREE = [Rand([3, 4]), Array.of([0, 5, 2], "int64"), Rand([5, 4], -1, 1)]
PATHS = Array.of([[0, 2, -1], [0, 1, 4], [3, -1, -1]], "int64")
CODES = Array.of([[1, 0, -1], [0, 1, 1], [1, -1, -1]], "int64")


class TestLoss(CaseTable):
    cases = [
        Case("bce_loss", of_first(_C_ops.bce_loss), [P, P]),
        Case(
            "bce_loss",
            of_first(_C_ops.bce_loss),
            [Array.of([0, 1, 1], "float32"), Array.of([1, 0, 1], "float32")],
            dtypes=["float32"],
        ),
        Case("log_loss", of_first(F.log_loss), [Rand([6, 1], 0.1, 0.9), Rand([6, 1], 0, 1)]),
        Case("huber_loss", F.smooth_l1_loss, [X, X, "none", 0.75]),
        Case("hinge_loss", hinge, [Rand([9, 1]), Rand([9, 1], 0, 1, "int32")]),
        Case("label_smooth", F.label_smooth, [Rand([3, 4], 0, 1), None, 0.25]),
        Case("label_smooth", of_first(F.label_smooth), [P, Rand([1, 5], 0, 1), 0.25]),
        *(
            Case(
                SIGMOID,
                of_first(F.binary_cross_entropy_with_logits),
                [Rand([4, 5], -30, 30), P, None, "none", weight],
            )
            for weight in (None, Rand([5], 0.5, 2))
        ),
        *(
            Case(SIGMOID, sigmoid_ignoring, [X, Rand([4, 5], -1, 1, "int32"), n])
            for n in (False, True)
        ),
        *(
            Case(
                "kldiv_loss",
                of_first(_C_ops.kldiv_loss),
                [Rand([4, 5], -4, -2), Rand([4, 5], -0.5, 1), reduction, log],
            )
            for reduction in ("none", "mean", "batchmean", "sum")
            for log in (False, True)
        ),
        *(Case("identity_loss", paddle.incubate.identity_loss, [P, x]) for x in range(3)),
        Case("hsigmoid_loss", hsigmoid, TREE),
        Case("hsigmoid_loss", hsigmoid, [*TREE, Rand([5, 1]), PATHS, CODES]),
    ]
