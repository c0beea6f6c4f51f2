"""Legacy operators whose attributes come as tensors, as exported models with free extents have.

Their shape inference cannot see those values, so the kernel must size its output.
"""

import numpy as np
import paddle

from paddle_npu_plugin.testing import DeviceTest
from tests.drop_in.legacy_model import FLOAT32, op, reshaping

X = np.random.default_rng(0).random([2, 1, 6, 4], "float32")


def tensor(*values):
    return paddle.assign(np.array(values, "int32"))


def tensors(*values):
    return [tensor(value) for value in values]


def split(inputs, **attributes):
    block = paddle.static.default_main_program().global_block()
    parts = [block.create_var(dtype="float32") for _ in range(2)]
    block.append_op(type="split", inputs=inputs, outputs={"Out": parts}, attrs=attributes)
    return parts[1]


BOUNDS = {"axes": [2], "starts": [-1], "ends": [-1], "infer_flags": [-1]}
GRAPHS = {
    "reshape by a list": lambda x: reshaping(
        "reshape2", {"X": x, "ShapeTensor": tensors(0, -1, 3)}, shape=[-1, -1, 3]
    ),
    "reshape by a tensor": lambda x: reshaping("reshape2", {"X": x, "Shape": tensor(8, 6)}),
    "unsqueeze": lambda x: reshaping("unsqueeze2", {"X": x, "AxesTensor": tensor(1, -1)}),
    "unsqueeze by a list": lambda x: reshaping(
        "unsqueeze2", {"X": x, "AxesTensorList": tensors(3)}
    ),
    "expand": lambda x: op("expand_v2", {"X": x, "Shape": tensor(3, 2, 5, -1, 4)}),
    "expand by a list": lambda x: op(
        "expand_v2", {"X": x, "expand_shapes_tensor": tensors(2, 5, 6, 4)}, shape=[-1] * 4
    ),
    "expand as": lambda x: op(
        "expand_as_v2", {"X": x, "Y": op("concat", [x, x], axis=1)}, target_shape=[-1, -1, 6, 4]
    ),
    "tile": lambda x: op("tile", {"X": x, "RepeatTimes": tensor(2, 1)}),
    "tile by a list": lambda x: op(
        "tile", {"X": x, "repeat_times_tensor": tensors(2, 1, 3)}, repeat_times=[-1] * 3
    ),
    "slice": lambda x: op(
        "slice", {"Input": x, "StartsTensor": tensor(1), "EndsTensorList": tensors(4)}, **BOUNDS
    ),
    "slice one": lambda x: op(
        "slice",
        {"Input": x, "StartsTensor": tensor(1), "EndsTensor": tensor(2)},
        decrease_axis=[2],
        **BOUNDS,
    ),
    "strided slice": lambda x: op(
        "strided_slice",
        {"Input": x, "StartsTensor": tensor(1), "EndsTensorList": tensors(6)},
        strides=[2],
        **BOUNDS,
    ),
    "concat": lambda x: op("concat", {"X": [x, x], "AxisTensor": tensor(2)}),
    "split": lambda x: split(
        {"X": x, "SectionsTensorList": tensors(2, -1)}, sections=[-1, -1], axis=2
    ),
    "split along": lambda x: split({"X": x, "AxisTensor": tensor(3)}, num=2),
    "gather": lambda x: op("gather", {"X": x, "Index": tensor(5, 0), "Axis": tensor(2)}),
    "top k": lambda x: op("top_k_v2", {"X": x, "K": tensor(3)}, "Out Indices"),
    "pad": lambda x: op(
        "pad3d",
        {"X": reshaping("unsqueeze2", x, axes=[0]), "Paddings": tensor(1, 2, 0, 1, 0, 0)},
        paddings=[],
    ),
    "roll": lambda x: op("roll", {"X": x, "ShiftsTensor": tensor(2)}, axis=[2]),
    "fill": lambda x: op(
        "fill_constant",
        {"ShapeTensorList": tensors(2, 3)},
        shape=[-1, -1],
        value=2.0,
        dtype=FLOAT32,
    ),
    "range": lambda x: op("range", {"Start": tensor(1), "End": tensor(9), "Step": tensor(3)}),
    "one hot": lambda x: op("one_hot_v2", {"X": tensor(1, 2), "depth_tensor": tensor(4)}),
    "resize": lambda x: op(
        "nearest_interp_v2", {"X": x, "SizeTensor": tensors(3, 8)}, interp_method="nearest"
    ),
}


class TestTensorAttributes(DeviceTest):
    def test_against_the_cpu(self):
        for name, graph in GRAPHS.items():
            with self.subTest(name), paddle.pir_utils.OldIrGuard():
                program = paddle.static.Program()
                with paddle.static.program_guard(program):
                    out = graph(paddle.static.data("x", [None, 1, None, 4]))
                with self.on_device_only():
                    want, got = (
                        paddle.static.Executor(place).run(program, {"x": X}, [out])[0]
                        for place in (paddle.CPUPlace(), paddle.CustomPlace("npu", 0))
                    )
                np.testing.assert_array_equal(got, want, strict=True)
