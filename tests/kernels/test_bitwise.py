import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array
from tests.kernels.gradients import integer_gradients

X, ROW = Rand([3, 4, 20], -120, 120), Rand([20], -120, 120)
COUNTS = Rand([4, 20], -3, 70)
EDGES = np.array([0, -0.0, 1, -1, 1e-45, np.inf, -np.inf, np.nan])


def pairs(dtype):
    return [Array.of(grid, dtype) for grid in np.meshgrid(EDGES, EDGES)]


class TestBitwise(CaseTable):
    cases = [
        Case("bitwise_and", paddle.bitwise_and, [X, ROW]),
        Case("bitwise_or", paddle.bitwise_or, [X, ROW]),
        Case("bitwise_xor", paddle.bitwise_xor, [X, ROW]),
        Case("bitwise_not", paddle.bitwise_not, [X]),
        Case("bitwise_left_shift", paddle.bitwise_left_shift, [X, COUNTS]),
        Case("bitwise_right_shift", paddle.bitwise_right_shift, [X, COUNTS, True]),
        Case("bitwise_right_shift", paddle.bitwise_right_shift, [X, COUNTS, False]),
        Case("copysign", paddle.copysign, [X, ROW]),
        Case("copysign", paddle.copysign, pairs("float64"), dtypes=["float64"], order=0),
        integer_gradients("copysign", paddle.copysign, [X, ROW]),
        Case("nextafter", paddle.nextafter, [X, ROW], order=0),
    ]

    def test_nextafter_is_exact(self):
        for dtype in ("float16", "float32", "float64"):
            x, y = (array.stored() for array in pairs(dtype))
            out = paddle.nextafter(paddle.to_tensor(x), paddle.to_tensor(y))
            np.testing.assert_array_equal(out.numpy(), np.nextafter(x, y))
