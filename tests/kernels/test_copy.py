import io

import numpy as np
import paddle
from paddle import _C_ops
from paddle.base.core import DataType

from paddle_npu_plugin.testing import Case, DeviceTest, Rand
from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.testing.table import routes
from tests.kernels.data_movement import NUMPY_TYPES, MovementTable, legacy, stride_kernels

# Exact in every dtype.
VALUES = np.array([[0, 1, 2], [3, 4, 6]], "float32")


class TestCopy(MovementTable):
    cases = [
        Case("assign", paddle.assign, [Rand([3, 4])]),
        legacy("assign_raw", "assign", [Rand([3, 4]), Rand([3, 4], dtype="int8")], views=False),
        Case("full", paddle.full, [[3, 4], 1, Case.DTYPE]),
        Case("full_like", paddle.full_like, [Rand([3, 4]), 1]),
        Case("fill", lambda x: x.clone().fill_(1), [Rand([3])], dtypes=NUMPY_TYPES, static=False),
    ]


def convert(x, dtype):
    """By the enum, since Paddle takes the name uint16 for bfloat16."""
    return _C_ops.cast(x, getattr(DataType, dtype.upper()))


def made(dtype, device, values=VALUES):
    with on_device("cpu"):
        x = convert(paddle.to_tensor(values.copy()), dtype)
    return x if device == "cpu" else x._copy_to(paddle.CustomPlace("npu", 0), True)


def values_of(x):
    with on_device("cpu"):
        return convert(x.cpu(), "float32").numpy()


def first_columns(x):
    """A view with gaps. Paddle slices the wide unsigned types only under another name."""
    signed = {DataType.UINT16: "int16", DataType.UINT32: "int32", DataType.UINT64: "int64"}
    if x.dtype not in signed:
        return x[:, :2]
    return _C_ops.view_dtype(convert(x, signed[x.dtype])[:, :2], x.dtype)


class TestEveryDtype(DeviceTest):
    """Also in the float8 and wide unsigned types, which only a cast can make."""

    def check(self, kernel, function, want):
        for dtype in (name for name, route in routes()[kernel].items() if route == "native"):
            with self.subTest(dtype=dtype):
                x = made(dtype, "npu")
                with self.on_device_only() as seen:
                    got = values_of(function(x))
                np.testing.assert_array_equal(got, np.array(want) != 0 if dtype == "bool" else want)
                self.assertIn((kernel, dtype), seen.kernels)

    def test_assign(self):
        self.check("assign", _C_ops.assign, VALUES)

    def test_contiguous(self):
        self.check("contiguous", lambda x: first_columns(x).contiguous(), VALUES[:, :2])

    def test_strided_copy(self):
        def overwrite(x):
            view = first_columns(x)
            view.copy_(made(x.dtype.name, "npu", VALUES[:, 1:]))
            return view

        self.check("strided_copy", overwrite, VALUES[:, 1:])

    def test_fill(self):
        self.check("fill", lambda x: _C_ops.fill_(x, 1), np.ones([2, 3]))

    def test_cast(self):
        self.check("cast", lambda x: convert(convert(x, "int16"), "bool"), VALUES != 0)

    def test_cast_to(self):
        for dtype in (name for name in routes()["cast"] if not name.startswith("float8")):
            with self.subTest(dtype=dtype), self.on_device_only():
                got = values_of(convert(paddle.to_tensor(VALUES), dtype))
                np.testing.assert_array_equal(got, values_of(made(dtype, "cpu")))

    def test_concat_and_reshape(self):
        def join(x):
            x.stop_gradient = False
            y = _C_ops.reshape(_C_ops.concat([x, x.detach()], 1), [3, 4])
            return paddle.grad(y, x, y.detach())[0]

        with stride_kernels(False):
            self.check("concat_grad", join, VALUES)

    def test_transpose(self):
        with stride_kernels(False):
            self.check("transpose", lambda x: x.transpose([1, 0]), VALUES.T)

    def test_npu_identity(self):
        self.check("npu_identity", lambda x: _C_ops.npu_identity(x, -1), VALUES)

    def test_checkpoints_move_between_devices(self):
        for source, target in (("npu", "cpu"), ("cpu", "npu")):
            state, file = {dtype: made(dtype, source) for dtype in NUMPY_TYPES}, io.BytesIO()
            with self.on_device_only():
                paddle.save(state, file)
                file.seek(0)
                with on_device(target):
                    loaded = paddle.load(file)
            for dtype, x in state.items():
                with self.subTest(source=source, dtype=dtype):
                    self.assertEqual(loaded[dtype].dtype, x.dtype)
                    self.assertEqual(loaded[dtype].place.is_cpu_place(), target == "cpu")
                    np.testing.assert_array_equal(values_of(loaded[dtype]), values_of(x))
