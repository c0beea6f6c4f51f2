from functools import partial

import paddle
from paddle import _legacy_C_ops
from paddle.nn import functional

from paddle_npu_plugin.testing import Case, CaseTable, Rand

FUNCTIONS = {
    "elementwise_add": paddle.add,
    "elementwise_mul": paddle.multiply,
    "scale": partial(paddle.scale, scale=0.25),
    "relu": functional.relu,
    "tanh": paddle.tanh,
    "sigmoid": functional.sigmoid,
    "gelu": lambda x: x * (1 + paddle.tanh((2 / paddle.pi) ** 0.5 * (x + x * x * x * CUBIC))) / 2,
}
CUBIC = 0.044715


def compound(op, outer, inner, *, saves):
    def fused(x, y):
        attributes = ["functor_list", [outer, inner], "scale", 0.25, "save_intermediate_out", saves]
        return getattr(_legacy_C_ops, op)(x, y, *attributes)[0]

    def unfused(x, y):
        if outer.startswith("elementwise"):
            return FUNCTIONS[outer](x, FUNCTIONS[inner](y))
        return FUNCTIONS[outer](FUNCTIONS[inner](x, y))

    args = [Rand([3, 4, 5]), Rand([4, 5])]
    return Case(op, fused, args, reference=unfused, static=False, views=False)


class TestFusedActivation(CaseTable):
    cases = [
        *(
            compound("fused_elemwise_add_activation", outer, "elementwise_add", saves=True)
            for outer in ("scale", "relu", "tanh", "gelu")
        ),
        compound("fused_elemwise_activation", "gelu", "elementwise_add", saves=False),
        compound("fused_elemwise_activation", "elementwise_add", "relu", saves=True),
        *(
            compound("fused_elemwise_activation", "elementwise_mul", inner, saves=False)
            for inner in ("scale", "tanh", "sigmoid")
        ),
    ]

    def test_a_scale_beyond_float16_is_not_rounded_to_it(self):
        for value, scale in ((2.0**-10, 2.0**20), (2.0**10, 2.0**-30)):
            y = paddle.to_tensor([value], "float16")
            attributes = ["functor_list", ["elementwise_add", "scale"], "scale", scale]
            out = _legacy_C_ops.fused_elemwise_activation(y - y, y, *attributes)[0]
            self.assertEqual(out.item(), value * scale)
