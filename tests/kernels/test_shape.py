import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, Rand
from tests.kernels.data_movement import NUMPY_TYPES, MovementTable, ids, legacy

X = Rand([3, 4, 5])
ROWS = [Rand([3, 5]), Rand([3, 5]), Rand([3, 5])]
DEEP = Rand([2, 1, 2, 1, 2, 2, 1, 2, 3])


def concat_with_constant(x, y):
    return paddle.concat([x, y.detach(), y], 1)


def fill_diagonal(x, *args):
    return x.clone().fill_diagonal_(7, *args)


class TestJoin(MovementTable):
    cases = [
        Case("concat", paddle.concat, [[X, Rand([3, 0, 5]), Rand([3, 2, 5])], -2]),
        Case("concat", concat_with_constant, [X, X], dtypes=["float32"]),
        Case(
            "concat", paddle.concat, [[DEEP, DEEP], 4], dtypes=["float32", "complex64"], views=False
        ),
        Case("stack", paddle.stack, [ROWS, -1]),
        Case("stack", paddle.stack, [[Rand([]), Rand([])]], dtypes=["float32"]),
        Case("unstack", paddle.unstack, [X, 1]),
        Case("split", paddle.split, [X, [1, -1, 0, 2], 2], order=1),
        Case("split_with_num", paddle.split, [X, 2, 1], order=1),
        Case("partial_concat", _C_ops.partial_concat, [ROWS, -4, 2], static=False),
        Case("partial_sum", _C_ops.partial_sum, [ROWS, 1, -1], static=False),
        Case("multiplex", paddle.multiplex, [ROWS, ids([[2], [0], [2]], "int32")]),
    ]


class TestViewsAsCopies(MovementTable):
    use_stride_kernels = False
    cases = [
        Case("reshape", paddle.reshape, [X, [0, -1, 2]]),
        Case("flatten", paddle.flatten, [X, 1]),
        Case("squeeze", paddle.squeeze, [Rand([1, 3, 1]), -1]),
        Case("unsqueeze", paddle.unsqueeze, [X, [0, -1]]),
        Case("transpose", paddle.transpose, [X, [1, -1, 0]], dtypes=NUMPY_TYPES),
        Case("unbind", paddle.unbind, [X, -1], order=1),
        Case("slice", lambda x: x[-1, 1:9], [X]),
        Case("strided_slice", lambda x: x[::2, 3:0:-2, ::-1], [X]),
        Case("diagonal", paddle.diagonal, [X, -1, 2, 0]),
        legacy("reshape_with_xshape", "reshape2", [X], None, "shape", [-1, 6]),
        legacy("flatten_with_xshape", "flatten_contiguous_range", [X],
               "start_axis", 0, "stop_axis", 1),
        legacy("flatten2", "flatten2", [X], "axis", 2),
        legacy("squeeze_with_xshape", "squeeze2", [Rand([3, 1])], "axes", [1]),
        legacy("unsqueeze_with_xshape", "unsqueeze2", [X], "axes", [1]),
        legacy(
            "strided_slice_raw", "strided_slice", [X], *[None] * 6, "axes", [1], "starts", [3],
            "ends", [0], "strides", [-2], "infer_flags", [1],
        ),
    ]  # fmt: skip


class TestRearrange(MovementTable):
    cases = [
        Case("flip", paddle.flip, [X, [0, -1]], order=1),
        Case("reverse", _C_ops.reverse, [X, [1]], order=1),
        Case("roll", paddle.roll, [X, [7, -1], [2, 0]]),
        Case("roll", paddle.roll, [X, 13], dtypes=["float32"]),
        Case("crop", paddle.crop, [X, [2, -1, 3], [1, 1, 2]]),
        legacy(
            "legacy_crop",
            "crop",
            [X, Rand([2, 2, 3], dtype="int32"), ids([1, 0, 2], "int32")],
            views=False,
        ),
        *(
            case
            for layout in ("NCHW", "NHWC")
            for case in (
                Case("pixel_shuffle", F.pixel_shuffle, [Rand([2, 8, 3, 8]), 2, layout]),
                Case("pixel_unshuffle", F.pixel_unshuffle, [Rand([2, 2, 4, 6]), 2, layout]),
                Case("channel_shuffle", F.channel_shuffle, [Rand([2, 6, 2, 6]), 2, layout]),
                Case(
                    "temporal_shift", F.temporal_shift, [Rand([6, 9, 2, 5]), 3, 0.3, None, layout]
                ),
            )
        ),
        # The CPU's gradient shuffles again instead of undoing the shuffle.
        Case(
            "shuffle_channel",
            _C_ops.shuffle_channel,
            [Rand([2, 6, 2, 3]), 2],
            reference=F.channel_shuffle,
        ),
        Case("frame", paddle.signal.frame, [Rand([2, 11]), 4, 3]),
        Case("frame", paddle.signal.frame, [Rand([11]), 4, 2, 0], dtypes=["float32"]),
        Case("overlap_add", paddle.signal.overlap_add, [X, 2]),
        Case("overlap_add", paddle.signal.overlap_add, [X, 3, 0], dtypes=["float32"]),
    ]


class TestRepeat(MovementTable):
    cases = [
        Case("expand", paddle.expand, [Rand([3, 1]), [2, -1, 4]]),
        Case("expand_as", paddle.expand_as, [Rand([4, 1]), Rand([3, 4, 5], dtype="int32")]),
        Case("broadcast_tensors", paddle.broadcast_tensors, [[Rand([3, 1]), Rand([2, 1, 4])]]),
        Case("meshgrid", paddle.meshgrid, [Rand([3]), Rand([]), Rand([4])]),
        Case("tile", paddle.tile, [Rand([3, 1, 2]), [2, 1, 3, 2]]),
        Case("tile", paddle.tile, [Rand([2] * 5), [2] * 5], dtypes=["float32"]),
        legacy("legacy_expand", "expand", [X], None, "expand_times", [2, 1, 2], views=False),
        Case("repeat_interleave", paddle.repeat_interleave, [X, 2, -2]),
        Case(
            "repeat_interleave_with_tensor_index", paddle.repeat_interleave, [X, ids([2, 0, 3]), 0]
        ),
    ]


class TestDiagonal(MovementTable):
    cases = [
        Case("diag", paddle.diag, [Rand([3]), -1, 2]),
        Case("diag", paddle.diag, [Rand([3, 5]), 1], dtypes=["float32"]),
        Case("diag_embed", paddle.diag_embed, [Rand([2, 3]), 1, 2, 0]),
        Case("trace", paddle.trace, [X, 1, -1, 1]),
        Case("tril", paddle.tril, [X, -1]),
        Case("triu", paddle.triu, [X, 1]),
        legacy("tril_triu", "tril_triu", [X], "diagonal", 1, "lower", True),
        Case("fill_diagonal", fill_diagonal, [Rand([10, 3]), 1, True], static=False),
        Case("fill_diagonal", fill_diagonal, [Rand([5, 3]), -1], dtypes=["float32"], static=False),
        Case("fill_diagonal", fill_diagonal, [Rand([3, 3, 3])], dtypes=["float32"], static=False),
        Case(
            "fill_diagonal_tensor",
            paddle.tensor.manipulation.fill_diagonal_tensor,
            [X, Rand([4, 3]), 1, 0, 2],
        ),
        Case("tril_indices", paddle.tril_indices, [4, 5, -1, Case.DTYPE]),
        Case("triu_indices", paddle.triu_indices, [4, 3, 1, Case.DTYPE]),
    ]

    def test_shuffle_channel_gradient_undoes_the_shuffle(self):
        x = paddle.to_tensor(np.arange(6.0).reshape(1, 6, 1, 1), stop_gradient=False)
        y = _C_ops.shuffle_channel(x, 2)
        self.assertEqual(paddle.grad(y, x, y)[0].flatten().tolist(), [0, 1, 2, 3, 4, 5])

    def test_a_value_must_fit_an_empty_slice_too(self):
        with self.assertRaises(ValueError):
            paddle.slice_scatter(paddle.ones([3, 6]), paddle.ones([3, 2]), [1], [2], [6], [-1])

    def test_an_empty_tensor_takes_any_value(self):
        out = paddle.select_scatter(paddle.ones([2, 0, 4]), paddle.ones([2, 4]), 1, 1)
        self.assertEqual(out.shape, [2, 0, 4])

    def test_concat_of_many_is_one_launch(self):
        rows = [paddle.to_tensor([[float(i)]]) for i in range(100)]
        with self.on_device_only() as seen:
            joined = paddle.concat(rows, 1)
        self.assertEqual(seen.launches, ["aclnnCat"])
        np.testing.assert_array_equal(joined.numpy(), [range(100)])
