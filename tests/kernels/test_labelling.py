import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array

# The last sequence is too short for its repeated label.
CTC = [
    Rand([6, 3, 5]),
    Array.of([[1, 1, 3], [2, 3, 0], [2, 2, 1]], "int32"),
    Array.of([6, 4, 3], "int64"),
    Array.of([3, 2, 3], "int64"),
]


def decode(emissions, transitions, *others):
    return paddle.text.viterbi_decode(emissions.detach(), transitions.detach(), *others)


class TestLabelling(CaseTable):
    cases = [
        Case("warpctc", F.ctc_loss, CTC, {"reduction": "none"}),
        Case("warpctc", F.ctc_loss, CTC, {"blank": 4, "reduction": "none", "norm_by_times": True}),
        Case(
            "warpctc", F.ctc_loss, [*CTC[:3], Array.of([0, 2, 0], "int64")], {"reduction": "none"}
        ),
        *(
            Case(
                "viterbi_decode",
                decode,
                [Rand([4, 6, 5]), Rand([5, 5]), Array.of([5, 1, 3, 0], "int64"), ends],
            )
            for ends in (False, True)
        ),
    ]
