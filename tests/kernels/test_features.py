import paddle
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from tests.kernels.legacy import legacy_case


def cvm(x, counts, use_cvm):
    return _C_ops.cvm(x, counts.detach(), use_cvm)


class TestFeatures(CaseTable):
    cases = [
        *(Case("cvm", cvm, [Rand([3, 6], 0, 9), Rand([3, 2]), use]) for use in (False, True)),
        legacy_case(
            "cvm_grad",
            "X CVM Y@GRAD",
            "X@GRAD",
            [Rand([5, 4]), Rand([3, 2]), Rand([5, 4])],
            lengths=[[2, 0, 3]],
            use_cvm=True,
        ),
        legacy_case(
            "tdm_child",
            "X TreeInfo",
            "Child LeafMask",
            [Rand([6, 4], 0, 3), Rand([4, 6], 0, 3)],
            child_nums=2,
            dtype=int(paddle.base.core.VarDesc.VarType.INT64),
        ),
        *(
            Case("add_position_encoding", _C_ops.add_position_encoding, [Rand([2, 5, n]), 0.5, 2.0])
            for n in (2, 8)
        ),
    ]
