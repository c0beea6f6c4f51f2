from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand


def cvm(x, counts, use_cvm):
    return _C_ops.cvm(x, counts.detach(), use_cvm)


class TestFeatures(CaseTable):
    cases = [
        *(Case("cvm", cvm, [Rand([3, 6], 0, 9), Rand([3, 2]), use]) for use in (False, True)),
        *(
            Case("add_position_encoding", _C_ops.add_position_encoding, [Rand([2, 5, n]), 0.5, 2.0])
            for n in (2, 8)
        ),
    ]
