import numpy as np
import paddle
import paddle.incubate.nn.functional as fused
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand, skip_before_3_3

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": F.relu,
    "gelu": F.gelu,
    "swiglu": lambda x: F.silu(x[:, :3]) * x[:, 3:],
    "geglu": lambda x: F.gelu(x[:, :3]) * x[:, 3:],
}


def epilogue(x, y, transpose_x, transpose_y, activation):
    def reference(x, y, bias):
        sums = paddle.matmul(x, y, transpose_x, transpose_y) + bias
        return F.gelu(sums, True) if activation == "gelu" else ACTIVATIONS[activation](sums)

    return Case(
        "fused_gemm_epilogue",
        lambda *args: _C_ops.fused_gemm_epilogue(*args, transpose_x, transpose_y, activation)[0],
        [Rand(x), Rand(y), Rand([128])],
        reference=reference,
        static=activation == "none",  # Paddle builds no static gradient for the others.
    )


def bias_act(name):
    return Case(
        "fused_bias_act",
        lambda x, bias: fused.fused_bias_act(x, bias, act_method=name),
        [Rand([4, 6]), Rand([6])],
        reference=lambda x, bias: ACTIVATIONS[name](x + bias),
    )


class TestFusedLinear(CaseTable):
    cases = [
        epilogue([2, 3, 4], [4, 128], False, False, "none"),
        epilogue([4, 3], [128, 4], True, True, "relu"),
        epilogue([3, 4], [128, 4], False, True, "gelu"),
        *map(bias_act, ["relu", "gelu", "swiglu", "geglu"]),
        Case(
            "fused_linear_param_grad_add",
            lambda x, dout: _C_ops.fused_linear_param_grad_add(x, dout, None, None, False, True),
            [Rand([3, 4]), Rand([3, 5])],
            reference=lambda x, dout: (x.T @ dout, dout.sum(0)),
        ),
    ]

    @skip_before_3_3("gives npu no fused_linear_param_grad_add kernel")
    def test_parameter_gradients_accumulate_in_float32(self):
        x, dout = paddle.ones([3, 4], "float16"), paddle.ones([3, 5], "float16")
        totals = paddle.full([4, 5], 4096.0), paddle.full([5], 4096.0)
        with self.on_device_only():
            returned = _C_ops.fused_linear_param_grad_add(x, dout, *totals, True, True)
        for total in (*totals, *returned):
            np.testing.assert_array_equal(total.numpy(), 4099)
