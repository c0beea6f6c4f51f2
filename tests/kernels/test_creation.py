import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from tests.kernels.data_movement import legacy

CLASSES = Rand([2, 3], 0, 4)


def place():
    return paddle.framework._current_expected_place()


def paddle_dtype(name):
    return getattr(paddle, name)


def assign_value(dtype):
    values = [complex(1, i) if "complex" in dtype else i % 3 for i in range(6)]
    return _C_ops.assign_value_(
        paddle.empty([2, 3], dtype), [2, 3], paddle_dtype(dtype), values, place()
    )


def full_batch_size_like(x):
    return _C_ops.full_batch_size_like(x, [-1, 2], x.dtype, 1, 1, 0, place())


class TestCreation(CaseTable):
    cases = [
        Case("arange_tensor", paddle.arange, [9, -4, -3, Case.DTYPE]),
        Case("arange_tensor", paddle.arange, [0, 1, 0.1, Case.DTYPE], dtypes=["float32"]),
        Case("arange_tensor", paddle.arange, [3, 1, 1, Case.DTYPE], dtypes=["float32", "int64"]),
        Case("range_tensor", lambda dtype: paddle.range(1, 7, 2, dtype=dtype), [Case.DTYPE]),
        Case("linspace", paddle.linspace, [-3, 10, 7, Case.DTYPE]),
        Case("logspace", paddle.logspace, [0, 3, 7, 2, Case.DTYPE]),
        Case("eye", paddle.eye, [3, 4, Case.DTYPE]),
        Case(
            "full_with_tensor", lambda x: _C_ops.full_with_tensor(x, [2, 3], x.dtype), [Rand([1])]
        ),
        Case("full_batch_size_like", full_batch_size_like, [Rand([2, 3])], static=False),
        Case("assign_value", assign_value, [Case.DTYPE], static=False),
        Case("one_hot", F.one_hot, [CLASSES, 5]),
        legacy("one_hot_raw", "one_hot_v2", [CLASSES], "depth", 5),
        Case("sequence_mask_scalar", F.sequence_mask, [CLASSES]),
        Case("sequence_mask_scalar", F.sequence_mask, [CLASSES, 3, "float32"], dtypes=["int64"]),
        legacy("sequence_mask", "sequence_mask", [CLASSES], None, "maxlen", 3, "out_dtype", 0),
        Case("shard_index", paddle.shard_index, [Rand([9, 1], 0, 19), 20, 3, 1]),
    ]

    def test_ranges_in_static_graphs(self):
        """There Paddle passes constant ends as attributes, to kernels of their own."""
        for case in (self.cases[0], self.cases[3]):
            for dtype in ("float16", "bfloat16", "float32", "float64", "int32", "int64"):
                with self.subTest(kernel=case.kernel, dtype=dtype), self.on_device_only():
                    [[got]] = case.invocation(dtype).static("npu")
                    [[want]] = case.invocation("int64").eager("cpu")
                    self.assertEqual((got.dtype, list(got.values)), (dtype, list(want.values)))

    def test_ranges_from_numbers_stay_asynchronous(self):
        with self.on_device_only() as seen:
            paddle.arange(5), paddle.linspace(0, 1, 5)
        self.assertEqual((len(seen.launches), seen.syncs, seen.h2d_copies), (2, 0, 0))

    def test_long_float_range_has_paddles_length(self):
        got = paddle.arange(2.0**24, 2.0**24 + 8, 1.0, "float32").numpy()
        np.testing.assert_array_equal(got, np.arange(2**24, 2**24 + 8).astype("float32"))
