import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, DeviceTest, Rand

IMAGE, LAST, VOLUME = Rand([2, 4, 7, 6]), Rand([2, 7, 6, 4]), Rand([2, 4, 4, 5, 4])
FILTER, GROUPED, CUBE = Rand([4, 4, 3, 2]), Rand([4, 2, 3, 3]), Rand([4, 2, 2, 3, 2])
SINGLE = Rand([4, 1, 3, 3])
FLOAT32 = {"dtypes": ["float32"], "static": False}


def depthwise(x, weight):
    return paddle._C_ops.depthwise_conv2d(x, weight, [2, 1], [1, 1], "EXPLICIT", 4, [1, 1], "NCHW")


def conv2d(*args, **kwargs):
    return Case("conv2d", F.conv2d, args, kwargs, **FLOAT32)


def transposed(*args, **kwargs):
    return Case("conv2d_transpose", F.conv2d_transpose, args, kwargs, **FLOAT32)


class TestConvolution(CaseTable):
    cases = [
        Case("conv2d", F.conv2d, [IMAGE, FILTER], {"stride": [2, 1], "padding": 1}),
        conv2d(IMAGE, GROUPED, groups=2, dilation=2, padding=[1, 2, 3, 0]),
        conv2d(LAST, FILTER, padding="SAME", stride=2, data_format="NHWC"),
        conv2d(IMAGE, FILTER, padding="VALID", stride=3),
        conv2d(IMAGE, FILTER, padding=[256, 0], stride=[64, 1]),
        # The CPU crashes on the second gradient of an empty batch.
        Case("conv2d", F.conv2d, [Rand([0, 4, 7, 6]), FILTER], order=1, **FLOAT32),
        Case("conv2d", F.conv1d, [Rand([2, 4, 9]), Rand([3, 4, 3])], {"padding": 2}, **FLOAT32),
        Case("depthwise_conv2d", depthwise, [IMAGE, SINGLE]),
        Case("conv3d", F.conv3d, [VOLUME, CUBE], {"groups": 2, "padding": 1, "stride": [1, 2, 1]}),
        Case(
            "conv3d",
            F.conv3d,
            [VOLUME, CUBE],
            {"groups": 2, "padding": "SAME", "data_format": "NDHWC"},
            **FLOAT32,
        ),
        Case(
            "conv2d_transpose",
            F.conv2d_transpose,
            [IMAGE, FILTER],
            {"stride": 2, "padding": 1, "output_padding": [1, 0]},
        ),
        transposed(LAST, GROUPED, groups=2, padding=[0, 2, 3, 1], data_format="NHWC"),
        transposed(IMAGE, FILTER, stride=3, output_size=[23, 18]),
        transposed(IMAGE, FILTER, stride=2, padding="SAME"),
        transposed(IMAGE, FILTER, dilation=2, output_padding=0, padding=3),
        Case(
            "depthwise_conv2d_transpose",
            F.conv2d_transpose,
            [IMAGE, SINGLE],
            {"groups": 4, "stride": 2},
        ),
        Case("conv3d_transpose", F.conv3d_transpose, [VOLUME, CUBE], {"stride": 2, "padding": 2}),
    ]


class TestLaunches(DeviceTest):
    def test_each_direction_is_one_launch(self):
        x, weight = paddle.ones([2, 4, 7, 6]), paddle.ones([4, 4, 3, 3])
        x.stop_gradient = weight.stop_gradient = False
        dy = paddle.ones([2, 4, 4, 3])
        with self.on_device_only() as seen:
            paddle.grad(F.conv2d(x, weight, stride=2, padding=1), [x, weight], dy)
        launches = [name for name in seen.launches if "Copy" not in name]
        self.assertEqual(launches, ["aclnnConvolution", "aclnnConvolutionBackward"])
