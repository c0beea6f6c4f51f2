import numpy as np
import paddle
import paddle.incubate.nn.functional as fused
import paddle.nn.functional as F
from paddle import _C_ops, _legacy_C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand

FLOAT32 = ["float32"]
CHANNEL = Rand([4], 0.5, 2, "float32")
IMAGES = Rand([3, 4, 2, 4])
TOKENS, ROW = Rand([2, 3, 8]), Rand([8])


def batch_norm(training, layout, **options):
    def run(x, mean, variance, *affine):
        mean, variance = mean.detach().clone(), variance.detach().clone()
        y = F.batch_norm(
            x, mean, variance, *affine, training=training, data_format=layout, **options
        )
        return (y, mean, variance) if paddle.in_dynamic_mode() else (y,)

    return run


def batch_norm_case(x, training, layout="NCHW", affine=2, dtypes=FLOAT32, **options):
    api = batch_norm(training, layout, **options)
    return Case(
        "batch_norm",
        api,
        [x, *[CHANNEL] * (2 + affine)],
        dtypes=dtypes,
        static=False,
        order=None if training else 1,
    )


def rms_norm(x, weight=None, epsilon=1e-5):
    y = x * paddle.rsqrt((x * x).mean(-1, keepdim=True) + epsilon)
    return y if weight is None else y * weight


def residual_layer_norm(x, scale, shift, epsilon, alpha, _, bias, residual):
    """The CPU's fused norms exist only on x86 with AVX-512."""
    total = x + bias + alpha * residual
    rows = total.flatten(0, 1)
    rstd = paddle.rsqrt(rows.var(1, unbiased=False) + epsilon)
    return F.layer_norm(total, [8], scale, shift, epsilon), total, rows.mean(1), rstd


def instance_norm(x, weight, bias):
    return F.instance_norm(x, weight=weight, bias=bias)


def lrn(x, layout):
    options = ("n", 3, "k", 1.5, "alpha", 0.3, "beta", 0.75, "data_format", layout)
    return _legacy_C_ops.lrn(x, *options)[0]


class TestNormalization(CaseTable):
    cases = [
        batch_norm_case(IMAGES, True, dtypes=None),
        batch_norm_case(IMAGES, True, "NHWC"),
        batch_norm_case(IMAGES, False),
        batch_norm_case(IMAGES, True, "NHWC", use_global_stats=True),
        batch_norm_case(Rand([6, 4]), True, "NC"),
        batch_norm_case(Rand([3, 4, 5]), True, "NCL", affine=0),
        batch_norm_case(Rand([2, 4, 2, 3, 2]), True, "NCDHW"),
        Case("layer_norm", F.layer_norm, [TOKENS, [8], ROW, ROW]),
        Case("layer_norm", F.layer_norm, [TOKENS, [3, 8]], dtypes=FLOAT32),
        Case("layer_norm", F.layer_norm, [IMAGES, [4], CHANNEL, CHANNEL], dtypes=["float16"]),
        Case("group_norm", F.group_norm, [IMAGES, 2, 1e-5, Rand([4]), Rand([4])]),
        Case(
            "group_norm", F.group_norm, [IMAGES, 2, 1e-5, CHANNEL, CHANNEL, "NHWC"], dtypes=FLOAT32
        ),
        Case("instance_norm", instance_norm, [IMAGES, CHANNEL, CHANNEL]),
        *(
            Case(
                "rms_norm",
                lambda x, *weight: F.rms_norm(x, [8], *weight)[0],
                args,
                reference=rms_norm,
                dtypes=dtypes,
                before_3_3="has no F.rms_norm, and gives its kernel's name to the fused one",
            )
            for args, dtypes in (([TOKENS, ROW], None), ([TOKENS], FLOAT32))
        ),
        *(
            Case(
                name,
                lambda x, w, name=name: getattr(fused, name)(x, w, 1e-5)[0],
                [TOKENS, ROW],
                reference=rms_norm,
            )
            for name in ("fast_rms_norm", "fused_rms_norm_ext")
        ),
        Case(
            "fused_rms_norm_quant",
            lambda x, w, b: fused.fused_rms_norm(x, w, b, 1e-5, 2)[0],
            [TOKENS, ROW, ROW],
            reference=lambda x, w, b: rms_norm(x, w) + b,
        ),
        Case(
            "fused_rms_norm_quant",
            lambda x, w, b, r: fused.fused_rms_norm(x, w, None, 1e-5, 2, b, r)[:2],
            [TOKENS, ROW, ROW, TOKENS],
            reference=lambda x, w, b, r: (rms_norm(x + b + r, w), x + b + r),
            order=0,
        ),
        *(
            Case(
                "fused_rms_norm_quant",
                lambda x, w, kind=kind: fused.fused_rms_norm(
                    x, w, None, 1e-5, 2, None, None, 0.5, kind, 127, -127
                )[0],
                [TOKENS, ROW],
                reference=lambda x, w: (
                    (rms_norm(x, w) * 63.5).round().clip(-127, 127).astype("int8")
                ),
                dtypes=FLOAT32,
            )
            for kind in (0, 1)
        ),
        Case(
            "fused_bias_residual_layernorm",
            fused.fused_layer_norm,
            [TOKENS, ROW, ROW, 1e-5, 0.7, 2, ROW, TOKENS],
            reference=residual_layer_norm,
        ),
        Case(
            "fused_bias_residual_layernorm",
            lambda x, b, r: fused.fused_layer_norm(x, None, None, 1e-5, 0.7, 2, b, r)[0],
            [TOKENS, ROW, TOKENS],
            reference=lambda x, b, r: x + b + 0.7 * r,
            dtypes=FLOAT32,
        ),
        Case("affine_channel", _C_ops.affine_channel, [IMAGES, Rand([4]), Rand([4]), "NHWC"]),
        Case("lrn", lrn, [IMAGES, "NCHW"], static=False),
        Case("lrn", lrn, [IMAGES, "NHWC"], static=False, dtypes=FLOAT32),
    ]

    def test_a_training_batch_norm_is_fused(self):
        layer = paddle.nn.BatchNorm2D(4)
        x, dy = (paddle.to_tensor(np.ones([2, 4, 3, 3], "float32")) for _ in range(2))
        x.stop_gradient = False
        with self.on_device_only() as seen:
            y = layer(x)
        with self.on_device_only() as seen_backward:
            paddle.grad(y, [x, layer.weight, layer.bias], dy)
        self.assertEqual(seen.device_operations, 2)
        self.assertEqual(seen_backward.launches.count("aclnnBatchNormBackward"), 1)
