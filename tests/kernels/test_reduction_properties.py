"""Reductions, scans and sorts against the CPU, over random shapes, strides, axes and dtypes."""

import numpy as np
import paddle

from paddle_npu_plugin.testing.device import DeviceTest
from paddle_npu_plugin.testing.execution import Invocation
from paddle_npu_plugin.testing.values import Array, assert_close

TRIALS = 16
FLOATS = ("float32", "float64", "float16", "bfloat16")
REALS = (*FLOATS, "int32", "int64")

OVER_AXES = {
    paddle.sum: (*REALS, "bool"),
    paddle.mean: FLOATS,
    paddle.max: REALS,
    paddle.amin: REALS,
    paddle.all: ("bool", "float32", "int32"),
    paddle.any: ("bool", "float32", "int64"),
    paddle.logsumexp: FLOATS,
    paddle.nanmedian: ("float32", "float64"),
}
ALONG_AN_AXIS = {
    paddle.argmax: REALS,
    paddle.argmin: REALS,
    paddle.cumsum: REALS,
    paddle.cummax: REALS,
    paddle.logcumsumexp: FLOATS,
    paddle.sort: ("float32", "float16", "int32", "int64"),
    paddle.median: ("float32", "float64"),
    lambda x, axis: paddle.linalg.norm(x, 2, axis): FLOATS,
    paddle.prod: ("float64",),
    paddle.cumprod: ("float64",),
    lambda x, axis: paddle.topk(x, (x.shape[axis] + 1) // 2, axis): REALS,
    lambda x, axis: paddle.kthvalue(x, x.shape[axis], axis): REALS,
    lambda x, axis: paddle.mode(x, axis, True): REALS,
}


def draw_shape(rng, rank):
    """At most 250 elements, and often one long axis, which takes the vectorised paths."""
    shape = np.ones(rank, int)
    for axis in rng.permutation(rank):
        shape[axis] = min(rng.choice([1, 2, 3, 5, 17, 40]), 250 // shape.prod())
    return shape.tolist()


def draw(rng, shape, dtype):
    """Values without ties, which are exact in every dtype but bool."""
    size = int(np.prod(shape))
    values = rng.permutation(size).reshape(shape) - size // 3
    if dtype == "bool":
        return Array.of(values > 0)
    return Array.of(values if "int" in dtype else (values + 0.5) / 64, dtype)


class TestReductionProperties(DeviceTest):
    def compare(self, api, x, axis, views=False):
        call = Invocation(api, [x, axis])
        with self.subTest(api=api, shape=x.values.shape, dtype=x.dtype, axis=axis, views=views):
            want = call.widened().eager("cpu", 1)
            for ours, theirs in zip(call.eager("npu", 1, views=views), want, strict=True):
                assert_close(ours, theirs, precision=x.dtype)

    def sweep(self, apis, draw_axis):
        rng = np.random.default_rng(len(apis))
        for api, dtypes in apis.items():
            for _ in range(TRIALS):
                rank = int(rng.integers(1, 5))
                x = draw(rng, draw_shape(rng, rank), str(rng.choice(dtypes)))
                with self.on_device_only():
                    self.compare(api, x, draw_axis(rng, rank), views=bool(rng.integers(2)))

    def test_over_several_axes(self):
        def axes(rng, rank):
            chosen = rng.permutation(rank)[: rng.integers(rank + 1)]
            return (chosen - rank * rng.integers(2, size=len(chosen))).tolist() or None

        self.sweep(OVER_AXES, axes)

    def test_along_one_axis(self):
        self.sweep(ALONG_AN_AXIS, lambda rng, rank: int(rng.integers(-rank, rank)))

    def test_rank_nine(self):
        x = draw(np.random.default_rng(9), [2, 1, 2, 2, 1, 3, 2, 1, 2], "float32")
        references = {paddle.sum: np.sum, paddle.mean: np.mean, paddle.max: np.max}
        for axes in ((0,), (3, 5), (0, 2, 4, 6, 8)):
            for api, reference in references.items():
                with self.subTest(api=api, axes=axes):
                    got = api(x.tensor(), axes).numpy()
                    np.testing.assert_allclose(got, reference(x.values, axes), 1e-6)
        for api in (paddle.cumsum, paddle.sort, paddle.median):
            self.compare(api, x, 5)
        np.testing.assert_array_equal(x.tensor().argmax(5).numpy(), x.values.argmax(5))

    def test_an_invalid_axis_raises(self):
        x = paddle.ones([2, 3])
        errors = (ValueError, IndexError, AssertionError)
        for api in (*OVER_AXES, *ALONG_AN_AXIS):
            for axis in (2, -3):
                with self.subTest(api=api, axis=axis), self.assertRaises(errors):
                    api(x, axis)
        for api in (paddle.sum, paddle.mean, paddle.max):
            with self.subTest(api=api), self.assertRaises(errors):
                api(x, [1, -1])
