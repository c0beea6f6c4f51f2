"""Random shapes, broadcasts, strides and dtypes of elementwise ops, against the CPU."""

from dataclasses import replace

import numpy as np
import paddle

from paddle_npu_plugin.testing import Rand
from paddle_npu_plugin.testing.device import DeviceTest
from paddle_npu_plugin.testing.execution import Invocation
from paddle_npu_plugin.testing.values import assert_close

FLOATS = ("float32", "float64", "float16", "bfloat16")
REALS = (*FLOATS, "int32", "int64")
NUMBERS = (*REALS, "complex64", "complex128")
BITS = ("bool", "int8", "uint8", "int16", "int32", "int64")
# The number of operands, and the dtypes. A second operand is positive.
OPS = {
    "add": (2, NUMBERS),
    "subtract": (2, NUMBERS),
    "multiply": (2, NUMBERS),
    "divide": (2, NUMBERS),
    "floor_divide": (2, REALS),
    "remainder": (2, REALS),
    "maximum": (2, REALS),
    "fmin": (2, REALS),
    "copysign": (2, REALS),
    "equal": (2, NUMBERS + BITS),
    "less_than": (2, NUMBERS + BITS),
    "logical_xor": (2, NUMBERS),
    "bitwise_and": (2, BITS),
    "abs": (1, NUMBERS),
    "conj": (1, NUMBERS),
    "isfinite": (1, NUMBERS),
    "erf": (1, FLOATS),
}
BOUNDS = (-2, 2), (1, 3)
ROUNDS = 12


def random_shapes(rng, rank, count):
    """Shapes that broadcast together; one of them has the full rank."""
    extents = [1, 2, 2] if rank > 5 else [0] + [1, 2, 3, 5, 17] * 3
    whole = rng.choice(extents, rank)
    shapes = [np.where(rng.random(rank) < 0.25, 1, whole).tolist() for _ in range(count)]
    whole_one = rng.integers(count)
    return [x if i == whole_one else x[rng.integers(rank + 1) :] for i, x in enumerate(shapes)]


def with_strides(api, rng, shapes):
    """`api` on views: each operand skips every other element along some axes."""
    steps = [rng.choice([1, 1, 2], len(shape)).tolist() for shape in shapes]
    stored = [
        [n * step for n, step in zip(*pair, strict=True)]
        for pair in zip(shapes, steps, strict=True)
    ]

    def run(*tensors):
        views = (
            x[tuple(slice(None, None, n) for n in own)] if own else x
            for x, own in zip(tensors, steps, strict=True)
        )
        return api(*views)

    return run, stored


class TestElementwiseProperties(DeviceTest):
    def check(self, name, rng, rank):
        count, dtypes = OPS[name]
        dtype, shapes = str(rng.choice(dtypes)), random_shapes(rng, rank, count)
        api, stored = getattr(paddle, name), shapes
        # The CPU slices and sums up to rank 6, and leaves gradients of empty results unwritten.
        ordinary = rank <= 6 and all(0 not in shape for shape in shapes)
        if ordinary and rng.random() < 0.5:
            api, stored = with_strides(api, rng, shapes)
        arrays = [
            Rand(shape, *bounds).draw(dtype, rng)
            for shape, bounds in zip(stored, BOUNDS, strict=False)
        ]
        call, order = Invocation(api, arrays), int(ordinary)
        with self.subTest(name=name, dtype=dtype, shapes=shapes):
            want = replace(call, widen=True).eager("cpu", order)
            got = call.eager("npu", order, views=rank < 6 and rng.random() < 0.5)
            for ours, theirs in zip(got, want, strict=True):
                assert_close(ours, theirs, precision=dtype)

    def test_ranks_that_aclnn_takes(self):
        rng = np.random.default_rng(0)
        for name in OPS:
            for _ in range(ROUNDS):
                self.check(name, rng, rng.choice([0, 1, 2, 2, 3, 3, 4, 6, 8]))

    def test_rank_nine(self):
        rng = np.random.default_rng(9)
        for name in OPS:
            self.check(name, rng, 9)
