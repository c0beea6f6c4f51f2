"""Ops of the legacy static graph that leave an output's dtype or shape to their kernel."""

from functools import partial

import numpy as np

from paddle_npu_plugin.testing import CaseTable, Rand
from paddle_npu_plugin.testing.values import Array
from tests.kernels.legacy import legacy_case

X, TWICE, MASK = Rand([3, 4], 1, 9), Rand([6, 4]), Rand([3, 4], dtype="bool")
REPEATS = Array.of(np.array([1, 3, 2], "int32"))
ORDER = Array.of(np.array([[2, 0, 3, 1]] * 3, "int64"))
BINARY = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "maximum": "max",
    "minimum": "min",
    "remainder": "mod",
    "floor_divide": "floordiv",
    "elementwise_pow": "pow",
}
ROWS = {"axes": [0], "starts": [1], "ends": [4], "infer_flags": [1], "decrease_axis": []}
wide = partial(legacy_case, dtypes=["float64"])
reshape = partial(legacy_case, "reshape_with_xshape", op="reshape2", dtypes=["float32", "int8"])


def gradient(kernel, x, dout, **attributes):
    return wide(kernel, "X Out@GRAD", "X@GRAD", [x, dout], **attributes)


class TestLegacyOutputs(CaseTable):
    cases = [
        *(
            wide(kernel, "X Y", "Out", [X, X], op=f"elementwise_{op}", axis=-1)
            for kernel, op in BINARY.items()
        ),
        wide("mish", "X", "Out", [X]),
        wide("slice", "Input", "Out", [TWICE], **ROWS),
        wide("slice_grad", "Input Out@GRAD", "Input@GRAD", [TWICE, X], **ROWS),
        wide("repeat_interleave", "X", "Out", [X], Repeats=2, dim=0),
        wide(
            "repeat_interleave_with_tensor_index",
            "X RepeatsTensor",
            "Out",
            [X, REPEATS],
            op="repeat_interleave",
            dim=0,
        ),
        gradient("mish_grad", X, X, threshold=20.0),
        gradient("pad_grad", X, TWICE, paddings=[1, 2, 0, 0], pad_value=0.0),
        gradient("tile_grad", X, TWICE, repeat_times=[2, 1]),
        gradient("repeat_interleave_grad", X, TWICE, Repeats=2, dim=0, output_size=-1),
        wide("where_grad", "Condition X Y Out@GRAD", "X@GRAD Y@GRAD", [MASK, X, X, X]),
        wide(
            "argsort_grad",
            "Indices X Out@GRAD",
            "X@GRAD",
            [ORDER, X, X],
            axis=-1,
            descending=False,
            stable=False,
        ),
        wide(
            "hsigmoid_loss_grad",
            "X W Label PreOut Out@GRAD",
            "X@GRAD W@GRAD",
            [X, X, Rand([3, 1], 0, 3, "int64"), Rand([3, 2], 0.1, 1), Rand([3, 1])],
            op="hierarchical_sigmoid_grad",
            num_classes=4,
            is_sparse=False,
        ),
        reshape("X", "Out XShape", [X], shape=[2, -1]),
        reshape("X Shape", "Out XShape", [X, Array.of(np.array([0, -1, 2], "int32"))]),
    ]
