import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, DeviceTest, Rand
from paddle_npu_plugin.testing.values import Array
from tests.kernels.legacy import legacy_op

LINE, IMAGE, VOLUME = Rand([2, 3, 7]), Rand([2, 3, 5, 7]), Rand([2, 2, 3, 5, 4])
FLOAT32 = {"dtypes": ["float32"], "static": False}


def resize(mode, x, every_dtype=False, **kwargs):
    kernel = "interp_antialias" if "antialias" in kwargs else f"{mode}_interp"
    options = {} if every_dtype else FLOAT32
    return Case(kernel, F.interpolate, [x], {"mode": mode, **kwargs}, **options)


def by_tensors(x, size, scale):
    return paddle._C_ops.bilinear_interp(
        x, size, None, scale, "NCHW", -1, -1, -1, [], "bilinear", False, 0
    )


def first_version(mode, **attributes):
    api = legacy_op(f"{mode}_interp", "X", "Out", interp_method=mode, **attributes)
    return Case(f"legacy_{mode}_interp", api, [IMAGE], order=0, views=False, static=False)


class TestInterpolation(CaseTable):
    cases = [
        resize("nearest", IMAGE, every_dtype=True, scale_factor=2),
        resize("nearest", IMAGE, scale_factor=[1.3, 0.7], data_format="NHWC"),
        resize("nearest", VOLUME, size=[4, 2, 9]),
        resize("linear", LINE, every_dtype=True, size=[16], data_format="NCW"),
        resize("linear", LINE, size=[5], align_mode=1, data_format="NWC"),
        resize("bilinear", IMAGE, every_dtype=True, size=[8, 4]),
        resize("bilinear", IMAGE, size=[8, 1], align_corners=True, data_format="NHWC"),
        resize("bilinear", IMAGE, size=[1, 9]),
        resize("bilinear", IMAGE, size=[5, 7]),
        resize("bilinear", IMAGE, scale_factor=1.5),
        resize("bilinear", IMAGE, scale_factor=2, align_mode=1),
        resize("trilinear", VOLUME, every_dtype=True, size=[4, 2, 8], data_format="NCDHW"),
        resize("trilinear", VOLUME, scale_factor=1.3, data_format="NDHWC"),
        resize("bicubic", IMAGE, every_dtype=True, size=[8, 4]),
        resize("bicubic", IMAGE, scale_factor=1.5),
        resize("bicubic", IMAGE, scale_factor=1.5, align_corners=True),
        resize("bilinear", IMAGE, every_dtype=True, size=[2, 9], antialias=True),
        resize("bicubic", IMAGE, scale_factor=0.5, antialias=True),
        first_version("nearest", scale=2.0, align_corners=False),
        first_version("bilinear", out_h=8, out_w=4),
        Case(
            "bilinear_interp",
            by_tensors,
            [IMAGE, Array.of(np.array([3, 9]), "int32"), None],
            **FLOAT32,
        ),
    ]


class TestDefinition(DeviceTest):
    def test_a_single_result_has_the_gradient_of_the_middle(self):
        """The CPU reads the middle of the line, but sends the gradient to its start."""
        x = paddle.to_tensor([[[0.0, 1.0, 2.0, 3.0]]], stop_gradient=False)
        y = F.interpolate(x, size=[1], mode="linear", data_format="NCW")
        self.assertEqual(y.tolist(), [[[1.5]]])
        self.assertEqual(paddle.grad(y, x)[0].tolist(), [[[0, 0.5, 0.5, 0]]])
