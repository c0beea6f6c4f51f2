from paddle_npu_plugin.testing import CaseTable, Rand
from tests.kernels.legacy import legacy_case

PACKED, BATCH, FILTER = Rand([7, 4], 0, 2), Rand([2, 3, 4]), Rand([4, 4])
LENGTHS = [[2, 4, 1], [3, 1, 3]]
IMAGES, ROWS = Rand([2, 3, 5, 4]), Rand([2 * 3 * 4, 3 * 2 * 3])
WINDOWS = {"kernels": [2, 3], "strides": [2, 1], "paddings": [1, 0, 0, 2], "out_stride": [1, 1]}


def row_conv(x, lengths):
    yield legacy_case("row_conv", "X Filter", "Out", [x, FILTER], lengths=lengths)
    yield legacy_case(
        "row_conv_grad", "X Filter Out@GRAD", "X@GRAD Filter@GRAD", [x, FILTER, x], lengths=lengths
    )


def pools(kind):
    options = {"lengths": LENGTHS, "pooltype": kind, "axis": 1}
    yield legacy_case("fusion_seqpool_concat", "X X", "Out", [PACKED] * 2, **options)
    yield legacy_case(
        "fusion_seqpool_cvm_concat", "X X CVM", "Out", [PACKED, PACKED, Rand([3, 2])], **options
    )


class TestSequences(CaseTable):
    cases = [
        *row_conv(PACKED, [[2, 0, 5]]),
        *row_conv(BATCH, []),
        *(case for kind in ("SUM", "AVERAGE", "SQRT") for case in pools(kind)),
        legacy_case("im2sequence", "X", "Out", [IMAGES], **WINDOWS),
        legacy_case("im2sequence_grad", "X Out@GRAD", "X@GRAD", [IMAGES, ROWS], **WINDOWS),
    ]
