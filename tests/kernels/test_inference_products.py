"""Products that only inference passes and programs in the old IR emit."""

import paddle
import paddle.nn.functional as F
from paddle import _legacy_C_ops
from paddle.pir_utils import OldIrGuard

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.execution import flatten


def run_op(op, inputs, outputs, attributes):
    """The output `Out` of a program of one op; `outputs` counts the tensors of the others."""
    dtype, place = flatten(list(inputs.values()))[0].dtype.name.lower(), paddle.get_device()
    arrays = {name: [x.numpy() for x in flatten(group)] for name, group in inputs.items()}
    feed = {f"{name}{i}": x for name, group in arrays.items() for i, x in enumerate(group)}
    with OldIrGuard():
        paddle.enable_static()
        program = paddle.static.Program()
        block = program.global_block()
        with paddle.static.program_guard(program):
            for name, x in feed.items():
                paddle.static.data(name, x.shape, dtype)
            made = {
                name: [block.create_var(dtype=dtype) for _ in range(count)]
                for name, count in {"Out": 1, **outputs}.items()
            }
            names = {name: [f"{name}{i}" for i in range(len(x))] for name, x in arrays.items()}
            block.append_op(type=op, inputs=names, outputs=made, attrs=attributes)
        (result,) = paddle.static.Executor(place).run(program, feed, made["Out"])
    return paddle.to_tensor(result)


def single(op, names, args, reference, outputs=None, **attributes):
    def api(*tensors):
        return run_op(op, dict(zip(names, tensors, strict=True)), outputs or {}, attributes)

    return Case(op, api, args, reference=reference, order=0, views=False, static=False)


def self_attention(x):
    q, k, v = x.transpose([2, 0, 3, 1, 4]).unbind()
    return (F.softmax(q @ k.mT * 0.5) @ v).transpose([0, 2, 1, 3])


class TestInferenceProducts(CaseTable):
    cases = [
        Case(
            "legacy_matmul",
            lambda x, y: _legacy_C_ops.matmul(
                x, y, paddle.Tensor(), "transpose_Y", True, "alpha", 0.5
            ),
            [Rand([2, 3, 4]), Rand([5, 4])],
            reference=lambda x, y: x @ y.T * 0.5,
            static=False,
        ),
        Case(
            "matmul_with_flatten",
            lambda x, y: _legacy_C_ops.mul(x, y, "x_num_col_dims", 1, "y_num_col_dims", 1),
            [Rand([2, 3, 4]), Rand([12, 5])],
            reference=lambda x, y: x.reshape([2, 12]) @ y,
            order=1,
            static=False,
        ),
        single(
            "fc",
            ["Input", "W", "Bias"],
            [Rand([2, 3, 4]), Rand([4, 5]), Rand([5])],
            lambda x, w, b: F.relu(x @ w + b),
            in_num_col_dims=2,
            activation_type="relu",
        ),
        single(
            "fusion_repeated_fc_relu",
            ["X", "W", "Bias"],
            [Rand([3, 4]), [Rand([4, 5]), Rand([5, 2])], [Rand([1, 5]), Rand([1, 2])]],
            lambda x, w, b: F.relu(F.relu(x @ w[0] + b[0]) @ w[1] + b[1]),
            {"ReluOut": 1},
        ),
        single(
            "fusion_squared_mat_sub",
            ["X", "Y"],
            [Rand([3, 4]), Rand([4, 5])],
            lambda x, y: ((x @ y) ** 2 - x**2 @ y**2) * 0.5,
            {"SquaredX": 1, "SquaredY": 1, "SquaredXY": 1},
            scalar=0.5,
        ),
        single(
            "self_dp_attention",
            ["X"],
            [Rand([2, 5, 3, 2, 4])],
            self_attention,
            alpha=0.5,
            head_number=2,
        ),
    ]
