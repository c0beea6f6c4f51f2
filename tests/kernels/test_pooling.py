import math

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

IMAGE, VOLUME = Rand([2, 3, 7, 6]), Rand([2, 3, 4, 5, 6])
POSITIVE = Rand([2, 3, 7, 6], 0.5, 2)
FLOAT32 = {"dtypes": ["float32"], "static": False}


def case(kernel, api, x, *args, every_dtype=False, **kwargs):
    # Paddle has no second gradient of max pooling.
    order = 1 if "max" in api.__name__ else None
    return Case(kernel, api, [x, *args], kwargs, order=order, **({} if every_dtype else FLOAT32))


def places(*shape):
    """Distinct indices into planes that are twice as large along each axis."""
    size = math.prod(shape[2:])
    spread = np.arange(size)[::-1] * 2 ** (len(shape) - 2) + 1
    return Array.of(np.broadcast_to(spread.reshape(shape[2:]), shape), "int32")


def lp_pool_by_definition(x, norm, size):
    """The CPU's kernel takes powers in float32."""
    return (F.avg_pool2d(x**norm, size) * size**2) ** (1 / norm)


def unpool(x, indices):
    return paddle._C_ops.unpool(x, indices, [2, 2], [2, 2], [0, 0], [6, 4], "NCHW")


def unpool3d(x, indices):
    return paddle._C_ops.unpool3d(x, indices, [2] * 3, [2] * 3, [0] * 3, [4, 6, 4], "NCDHW")


class TestPooling(CaseTable):
    cases = [
        case("pool2d", F.max_pool2d, IMAGE, 3, 2, 1, every_dtype=True),
        case("pool2d", F.max_pool2d, IMAGE, 2, ceil_mode=True, data_format="NHWC"),
        case("pool2d", F.max_pool2d, IMAGE, 2, 1, "SAME"),
        case("pool2d", F.max_pool2d, IMAGE, 3, 2, [2, 0, 0, 1]),
        case("pool2d", F.avg_pool2d, IMAGE, 3, 2, 1),
        # The CPU's gradient divides in float32, which is exact for these windows.
        case("pool2d", F.avg_pool2d, IMAGE, 2, 1, 1, every_dtype=True),
        case("pool2d", F.avg_pool2d, IMAGE, 3, 2, 1, exclusive=False, ceil_mode=True),
        case("pool2d", F.avg_pool2d, IMAGE, 2, 1, "SAME", data_format="NHWC"),
        case("pool2d", F.avg_pool2d, IMAGE, 3, 2, 2, exclusive=False),
        case("pool2d", F.adaptive_avg_pool2d, IMAGE, 1),
        case("pool2d", F.adaptive_avg_pool2d, IMAGE, [3, 8]),
        case("pool2d", F.avg_pool2d, Rand([0, 3, 4, 4]), 2),
        case("pool3d", F.max_pool3d, VOLUME, [2, 3, 2], 2, [0, 1, 1], every_dtype=True),
        case("pool3d", F.avg_pool3d, VOLUME, 2, ceil_mode=True, every_dtype=True),
        case("pool3d", F.avg_pool3d, VOLUME, 5, 1, 2),
        case("pool3d", F.adaptive_avg_pool3d, VOLUME, [2, 3, 2], data_format="NDHWC"),
        case("lp_pool2d", F.lp_pool2d, POSITIVE, 3, 3, 2, 1),
        Case("lp_pool2d", F.lp_pool2d, [POSITIVE, 4, 2], reference=lp_pool_by_definition),
        case("lp_pool2d", F.lp_pool2d, IMAGE, math.inf, 2, ceil_mode=True),
        case(
            "max_pool2d_with_index",
            F.max_pool2d,
            IMAGE,
            3,
            2,
            1,
            return_mask=True,
            every_dtype=True,
        ),
        case("max_pool2d_with_index", F.max_pool2d, IMAGE, 4, 1, 3, return_mask=True),
        case("max_pool2d_with_index", F.adaptive_max_pool2d, IMAGE, [3, 4], return_mask=True),
        case("max_pool3d_with_index", F.max_pool3d, VOLUME, 2, return_mask=True, every_dtype=True),
        case("max_pool3d_with_index", F.adaptive_max_pool3d, VOLUME, 3, return_mask=True),
        Case("unpool", unpool, [Rand([2, 3, 3, 2]), places(2, 3, 3, 2)]),
        Case("unpool3d", unpool3d, [Rand([2, 3, 2, 3, 2]), places(2, 3, 2, 3, 2)]),
    ]
