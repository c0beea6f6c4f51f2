import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand


def einsum(equation, *shapes, **options):
    return Case("einsum", paddle.einsum, [equation, *map(Rand, shapes)], **options)


def multi_dot(*shapes):
    return Case("multi_dot", paddle.linalg.multi_dot, [list(map(Rand, shapes))])


class TestProducts(CaseTable):
    cases = [
        Case("dot", paddle.dot, [Rand([7]), Rand([7])]),
        Case("dot", paddle.dot, [Rand([3, 7]), Rand([3, 7])]),
        Case("dot", paddle.dot, [Rand([1, 3]), Rand([1, 0])], dtypes=["float32"], static=False),
        multi_dot([4], [4, 3]),
        multi_dot([5, 2], [2, 6], [6, 3], [3]),
        Case("bilinear", F.bilinear, [Rand([3, 4]), Rand([3, 5]), Rand([2, 4, 5]), Rand([1, 2])]),
        Case(
            "batch_fc",
            _C_ops.batch_fc,
            [Rand([2, 3, 4]), Rand([2, 4, 5]), Rand([2, 5])],
            reference=lambda x, w, b: x @ w + b.unsqueeze(1),
            order=0,
            static=False,
        ),
        einsum("bqhd,bkhd->bhqk", [2, 3, 2, 4], [2, 5, 2, 4]),
        einsum("...ij,jk->k...", [2, 3, 4], [4, 5]),
        einsum("i,j->ji", [3], [4]),
        einsum("ij,ij->", [3, 4], [3, 4]),
        einsum("iij->ji", [3, 3, 2], reference=lambda _, x: x.diagonal(0, 0, 1), static=False),
        einsum("bij,bjk->bik", [1, 3, 4], [2, 4, 5], reference=lambda _, x, y: x @ y, static=False),
        einsum("ij,jk->ik", [3, 0], [0, 2], dtypes=["float32"]),
    ]
