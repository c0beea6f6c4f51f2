from functools import partial

import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import assert_close
from paddle_npu_plugin.testing.versions import newer_op


def by_definition(x, y):
    return (x.unsqueeze(-1) * y.unsqueeze(-3)).sum(-2).astype(x.dtype)


def in_numpy(x, y):
    return paddle.to_tensor(x.numpy() @ y.numpy())


def second_order(x, y):
    """Eager mode composes this from first-order ops; only a static program reaches the kernel."""
    x.stop_gradient = y.stop_gradient = False
    grad = partial(paddle.grad, create_graph=True)
    grad = grad if paddle.in_dynamic_mode() else paddle.static.gradients
    out = paddle.matmul(x, y, transpose_y=True)
    dx, dy = grad(out * out, [x, y])
    return grad([dx, dy], [x, y])


def product(x, y, *transposes, **options):
    return Case("matmul", paddle.matmul, [Rand(x), Rand(y), *transposes], **options)


class TestMatmul(CaseTable):
    cases = [
        product([3, 4], [4, 5]),
        product([2, 4, 3], [5, 4], True, True),
        product([3, 4], [2, 5, 4], False, True),
        product([2, 1, 3, 4], [3, 4, 5], order=1, reference=by_definition, static=False),
        product([4], [4]),
        product([4], [2, 4, 3], order=1),
        product([2, 3, 4], [4], order=1),
        product([2, 1, 1, 2, 1, 3, 4], [2, 4, 2], order=0, views=False, reference=in_numpy),
        product([3, 0], [0, 2], order=1),
        product([0, 3, 4], [4, 2], order=1),
        product([0, 2, 3, 4], [5, 2, 4, 1], order=1),
        product([5, 2, 3, 4], [0, 2, 4, 1], order=1),
        Case("bmm", paddle.bmm, [Rand([2, 3, 4]), Rand([2, 4, 5])]),
        Case("mv", paddle.mv, [Rand([3, 4]), Rand([4])]),
        Case("addmm", paddle.addmm, [Rand([3, 1]), Rand([3, 4]), Rand([4, 5]), 0.5, 2.0]),
        Case("addmm", paddle.addmm, [Rand([5]), Rand([3, 4]), Rand([4, 5]), 0.0, 2.0]),
        Case(
            "baddbmm", paddle.baddbmm, [Rand([2, 3, 5]), Rand([2, 3, 4]), Rand([2, 4, 5]), 2.0, 0.5]
        ),
        Case("linear_v2", newer_op("linear_v2"), [Rand([2, 3, 4]), Rand([4, 5]), Rand([5]), False]),
        Case("linear_v2", newer_op("linear_v2"), [Rand([3, 4]), Rand([5, 4]), Rand([5]), True]),
    ]

    def test_large_products_without_the_cube_unit_take_bounded_memory(self):
        for dtype, x, y in (
            ("float64", [301, 256], [256, 255]),
            ("int64", [3, 1, 65, 256], [2, 256, 129]),
            ("complex64", [1, 2048], [2048, 2049]),
        ):
            case = Case("matmul", paddle.matmul, [Rand(x, dtype="int8"), Rand(y, dtype="int8")])
            a, b = (each.values.astype(dtype) for each in case.invocation(dtype).args)
            operands = paddle.to_tensor(a), paddle.to_tensor(b)
            paddle.device.reset_max_memory_allocated("npu:0")
            before = paddle.device.memory_allocated("npu:0")
            with self.subTest(dtype=dtype), self.on_device_only():
                np.testing.assert_array_equal(paddle.matmul(*operands).numpy(), a @ b)
                self.assertLess(paddle.device.max_memory_allocated("npu:0") - before, 64 << 20)

    def test_second_order_in_a_static_program(self):
        case = Case("matmul", second_order, [Rand([3, 4], 0, 1), Rand([5, 4], 0, 1)])
        for dtype in "float32", "float64", "float16", "bfloat16":
            call = case.invocation(dtype)
            with self.subTest(dtype=dtype), self.on_device_only() as seen:
                (got,) = call.static("npu")
                self.assertIn(("matmul_double_grad", dtype), seen.kernels)
                assert_close(got, call.widened().eager("cpu")[0], precision=dtype, label=dtype)
