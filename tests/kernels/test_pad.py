import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, Rand

PLANES, VOLUMES = Rand([2, 3, 4, 10]), Rand([2, 3, 4, 5, 3])
MODES = ("constant", "reflect", "replicate", "circular")
QUICK = {"dtypes": ["float32", "bfloat16"], "static": False}


class TestPad(CaseTable):
    cases = [
        Case("pad", paddle._C_ops.pad, [Rand([2, 3, 4]), [0, 1, 2, 0, 1, 3], -7.5]),
        Case("pad", paddle._C_ops.pad, [Rand([2, 0]), [1, 0, 1, 2], 3.0], **QUICK),
        *(
            Case("pad3d", F.pad, [VOLUMES, [1, 2, 0, 3, 2, 1], mode, 1.5, "NCDHW"])
            for mode in MODES
        ),
        *(
            Case("pad3d", F.pad, [x, paddings, mode, 1.5, layout], **QUICK)
            for mode in MODES
            for x, paddings, layout in (
                (VOLUMES, [1, 2, 0, 3, 2, 1], "NDHWC"),
                (PLANES, [2, 1, 0, 3], "NCHW"),
                (PLANES, [2, 1, 0, 2], "NHWC"),
                (PLANES, [9, 1, 0, 3], "NCHW"),
                (PLANES, [-2, 3, 2, -1], "NCHW"),
            )
        ),
        *(Case("pad3d", F.pad, [PLANES, [25, 0, 4, 9], mode], **QUICK) for mode in MODES[2:]),
    ]

    def test_cropping_away_the_whole_input(self):
        x = paddle.to_tensor([[[1.0, 1.0, 1.0]]], stop_gradient=False)
        with self.on_device_only():
            y = F.pad(x, [5, -4], value=2, data_format="NCL")
            self.assertEqual(y.tolist(), [[[2, 2, 2, 2]]])
            self.assertEqual(paddle.grad(y, x)[0].tolist(), [[[0, 0, 0]]])

    def test_reflecting_more_than_the_input_raises(self):
        with self.assertRaisesRegex(Exception, "reflect more"):
            F.pad(paddle.ones([1, 1, 2, 2]), [2, 0, 0, 0], "reflect")
