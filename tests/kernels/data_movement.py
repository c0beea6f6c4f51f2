"""Tables for kernels that move data, whose gradients also exist for integers and bool."""

from contextlib import contextmanager

import numpy as np
import paddle

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.execution import fetch, flatten, on_device, substitute
from paddle_npu_plugin.testing.table import routes
from paddle_npu_plugin.testing.values import TOLERANCE, Array, assert_close

# The dtypes that a tensor can be made in from an array.
NUMPY_TYPES = [*TOLERANCE, "bool", "int8", "int16", "int32", "int64", "uint8"]


def ids(values, dtype="int64"):
    return Array.of(values, dtype)


def legacy(kernel, op, tensors, *attributes, **options):
    """A case for an op that only programs saved by Paddle 2 contain."""

    def api(*inputs):
        return flatten(getattr(paddle._legacy_C_ops, op)(*inputs, *attributes))[0]

    return Case(kernel, api, tensors, **{"static": False, "order": 1, **options})


@contextmanager
def stride_kernels(enabled):
    name = "FLAGS_use_stride_kernel"
    previous = paddle.get_flags(name)
    paddle.set_flags({name: enabled})
    try:
        yield
    finally:
        paddle.set_flags(previous)


def exact_gradients(case, dtype, device):
    rng, leaves = np.random.default_rng(0), []

    def leaf(rand):
        tensor = rand.draw(dtype, rng).tensor()
        if rand.dtype is None:
            tensor.stop_gradient = False
            leaves.append(tensor)
        return tensor

    with on_device(device):
        api = (device == "cpu" and case.reference) or case.api
        args = substitute(substitute(list(case.args), Array, Array.tensor), Rand, leaf)
        heads = flatten(api(*args, **case.kwargs))
        seeds = [Rand(head.shape, -9, 9).draw(dtype, rng).tensor() for head in heads]
        return [fetch(x) for x in paddle.grad(heads, leaves, seeds, allow_unused=True)]


class MovementTable(CaseTable):
    # Paddle makes views instead of calling many of these kernels, unless this is False.
    use_stride_kernels = True
    # The gradient kernels that are not named after their forward kernel.
    gradient_names = {"set_value": "set_value_with_scalar", "set_value_with_tensor": "set_value"}

    def check(self, case):
        with stride_kernels(self.use_stride_kernels):
            super().check(case)
            gradient = self.gradient_names.get(case.kernel, case.kernel) + "_grad"
            for dtype in case.dtypes or routes()[case.kernel]:
                exact = dtype not in TOLERANCE and not dtype.startswith("float8")
                if exact and case.order != 0 and routes().get(gradient, {}).get(dtype) == "native":
                    with self.subTest(dtype=dtype, gradient=True):
                        want = exact_gradients(case, dtype, "cpu")
                        with self.on_device_only(allow=routes().keys() - {gradient}):
                            assert_close(exact_gradients(case, dtype, "npu"), want)
