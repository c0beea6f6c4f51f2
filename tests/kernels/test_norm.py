import math

import paddle
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array
from paddle_npu_plugin.testing.versions import newer_op

X = Rand([3, 4, 5])
SOME = ["float32", "float64"]


def spectral_norm(weight, u, v):
    return _C_ops.spectral_norm(weight, u.detach(), v.detach(), 1, 2, 2**-30)


def power_iteration(weight, u, v):
    """The definition. The CPU's gradient is right only where the output's is constant."""
    matrix = weight.transpose([1, 0, 2]).flatten(1)
    for _ in range(2):
        v = matrix.T @ u
        v = v / (v.norm() + 2**-30)
        u = matrix @ v
        u = u / (u.norm() + 2**-30)
    return weight / (u.detach() @ matrix @ v.detach())


class TestNorm(CaseTable):
    cases = [
        Case("p_norm", _C_ops.p_norm, [X, 2, 1, 1e-12, False, False]),
        *(
            Case("p_norm", _C_ops.p_norm, [X, p, -1, 1e-12, True, p == 1], dtypes=SOME)
            for p in (0, 1, 0.5, 4, -1, math.inf, -math.inf)
        ),
        Case(
            "p_norm",
            _C_ops.p_norm,
            [Array.of([[0, 0], [0, 2]], "float32"), 2, 1, 1e-12, False, False],
            dtypes=SOME[:1],
        ),
        Case("p_norm", paddle.linalg.vector_norm, [X, 3, 1], dtypes=SOME[:1]),
        Case("frobenius_norm", _C_ops.frobenius_norm, [X, [0, 2], False, False]),
        Case("l1_norm", _C_ops.l1_norm, [X]),
        Case("squared_l2_norm", _C_ops.squared_l2_norm, [X]),
        Case("dist", paddle.dist, [Rand([3, 1, 5]), Rand([4, 5]), 4]),
        *(Case("clip_by_norm", _C_ops.clip_by_norm, [X, limit], order=0) for limit in (2, 99)),
        Case(
            "dgc_clip_by_norm",
            _C_ops.dgc_clip_by_norm,
            [X, Rand([1], 5, 6), 2, 3],
            order=0,
            static=False,
        ),
        Case("dist", paddle.dist, [Rand([2, 3]), Rand([2, 0])], dtypes=SOME[:1]),
        Case("renorm", paddle.renorm, [X, 3, 1, 3.1]),
        Case("norm", lambda x: _C_ops.norm(x, 1, 1e-3, False)[0], [X]),
        Case(
            "spectral_norm",
            spectral_norm,
            [X, Rand([4]), Rand([15])],
            reference=power_iteration,
            static=False,
        ),
        Case("variance", _C_ops.variance, [X, [1], False], order=0),
        Case("var", newer_op("var"), [X, [0, 2], False, True, 1]),
        Case("std", newer_op("std"), [X, [1], True, False, 0]),
    ]

    def test_the_norm_of_a_scalar_is_its_size(self):
        self.assertEqual(paddle.linalg.norm(paddle.to_tensor(-1.5), 2, 0).item(), 1.5)

    def test_a_float64_norm_takes_its_root_in_float64(self):
        x = paddle.to_tensor([3, 4, 5], "float64")
        self.assertAlmostEqual(paddle.linalg.norm(x, 3, 0).item(), 6, 12)

    def test_the_gradient_of_spectral_norm(self):
        weight = paddle.to_tensor([[2.0, 0.0], [0.0, 1.0]], stop_gradient=False)
        first = paddle.to_tensor([1.0, 0.0])
        out = _C_ops.spectral_norm(weight, first, first, 0, 1, 0.0)
        (slope,) = paddle.grad(out, weight, paddle.to_tensor([[0.0, 0.0], [0.0, 1.0]]))
        self.assertEqual(slope.tolist(), [[-0.25, 0], [0, 0.5]])
