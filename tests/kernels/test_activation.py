import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array, assert_close

X, SMALL, AROUND_UNIT = Rand([3, 40], -5, 5), Rand([3, 40]), Rand([3, 40], -0.5, 1.5)
EXACT_ON_CPU = ["float16", "bfloat16", "float32", "float64", "complex64"]


class TestActivation(CaseTable):
    cases = [
        Case("sigmoid", F.sigmoid, [SMALL], dtypes=EXACT_ON_CPU, complex_order=1),
        Case("logsigmoid", F.log_sigmoid, [SMALL], dtypes=EXACT_ON_CPU),
        Case("logit", paddle.logit, [AROUND_UNIT]),
        Case("logit", paddle.logit, [AROUND_UNIT, 0.125], static=False),
        Case("logit", paddle.logit, [AROUND_UNIT, 0.75], static=False),
        Case("silu", F.silu, [SMALL], dtypes=EXACT_ON_CPU),
        Case("swish", F.swish, [X]),
        Case("softplus", F.softplus, [SMALL], dtypes=EXACT_ON_CPU, complex_order=1),
        Case(
            "softplus",
            F.softplus,
            [SMALL, -1.25, 1.0],
            dtypes=EXACT_ON_CPU,
            complex_order=1,
            static=False,
        ),
        Case("mish", F.mish, [X]),
        Case("mish", paddle._C_ops.mish, [X, 1.0], static=False),
        Case("softsign", F.softsign, [X]),
        Case("elu", F.elu, [X, 1.5]),
        Case("elu", F.elu, [X, -0.5], static=False),
        Case("celu", F.celu, [X, 1.5]),
        Case("celu", F.celu, [X, -2.0], static=False),
        Case("selu", F.selu, [X, 1.25, 1.5]),
        Case("selu", paddle._C_ops.selu, [X, 1.25, -1.5], static=False),
        Case("gelu", F.gelu, [X]),
        Case("gelu", F.gelu, [X, True]),
        Case("swiglu", paddle._C_ops.swiglu, [X, None]),
        Case("swiglu", paddle._C_ops.swiglu, [X, X]),
    ]

    def test_complex128_is_exact_where_the_cpu_takes_exp_in_single_precision(self):
        for kernel, api, definition in (
            ("exp", paddle.exp, np.exp),
            ("sigmoid", F.sigmoid, lambda z: 1 / (1 + np.exp(-z))),
            ("logsigmoid", F.log_sigmoid, lambda z: -np.log(1 + np.exp(-z))),
            ("silu", F.silu, lambda z: z / (1 + np.exp(-z))),
            ("softplus", F.softplus, lambda z: np.log(1 + np.exp(z))),
        ):
            case = Case(kernel, api, [SMALL], complex_order=1)
            call, order = case.invocation("complex128"), case.highest_order("complex128")
            with self.subTest(kernel), self.on_device_only():
                found = call.eager("npu", order)
                assert_close(found[0], [Array.of(definition(call.args[0].values))])
                for got, want in zip(found, call.eager("cpu", order), strict=True):
                    assert_close(got, want, precision="complex64")
