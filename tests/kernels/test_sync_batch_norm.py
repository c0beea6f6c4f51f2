"""On one rank it is plain batch normalisation; tests/distributed has the rest."""

import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand


def normalise(kernel, layout, is_test):
    def call(x, scale, bias):
        mean, variance = paddle.full([3], 0.5), paddle.full([3], 2.0)
        y = kernel(x, mean, variance, scale, bias, is_test, 0.9, 1e-5, layout, is_test, False)[0]
        return y, mean, variance

    return call


def case(shape, layout, is_test):
    parameter = Rand([3], dtype="float32")
    return Case(
        "sync_batch_norm",
        normalise(paddle._C_ops.sync_batch_norm_, layout, is_test),
        [Rand(shape), parameter, parameter],
        reference=normalise(paddle._C_ops.batch_norm, layout, is_test),
        static=False,
    )


class TestSyncBatchNorm(CaseTable):
    cases = [
        case([4, 3, 5, 2], "NCHW", False),
        case([4, 5, 2, 3], "NHWC", False),
        case([4, 3], "NCHW", True),
    ]
