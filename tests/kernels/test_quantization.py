import numpy as np
import paddle
from paddle import _C_ops

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from paddle_npu_plugin.testing.execution import Invocation, fetch, on_device, substitute
from paddle_npu_plugin.testing.values import Array
from tests.kernels.legacy import legacy_op

X, ONE, SCALES = Rand([3, 4, 5]), Rand([1], 1, 2), Rand([4], 1, 2)
LEVELS, FLOAT_SCALE = Rand([3, 4, 5], -127, 127), Rand([1], 1, 2, "float32")
TIES = Array.of([0.5, 1.5, 2.5, -0.5, -1.5, 0.49999997, 127], "float32")
STATE = "InAccum InState"


def op(kernel, *args, results=None, **options):
    """`results` counts the outputs that are written, where that is not all."""

    def api(*values):
        found = getattr(_C_ops, kernel)(*values)
        return found[:results] if results else found

    return Case(kernel, api, args, static=False, **options)


def static_op(kernel, *args, results=None, **options):
    """For an op that eager mode lacks."""

    def api(*values):
        found = getattr(_C_ops, f"{kernel}_")(*values)
        return [x for x in found[:results] if isinstance(x, paddle.pir.Value)]

    def run(*values):
        arrays = substitute(list(values), paddle.Tensor, fetch)
        return [x.tensor() for x in Invocation(api, arrays).static(paddle.get_device())[0]]

    return Case(kernel, run, args, static=False, views=False, order=0, **options)


def legacy(kernel, op_type, inputs, outputs, args, **attributes):
    api = legacy_op(op_type, inputs, outputs, **attributes)
    return Case(kernel, api, args, static=False, views=False, order=0)


class TestFakeQuantization(CaseTable):
    cases = [
        *(op("fake_quantize_abs_max", X, 8, rounding) for rounding in (0, 1)),
        *(
            op("fake_quantize_abs_max", TIES, 8, rounding, dtypes=["float32"])
            for rounding in (0, 1)
        ),
        op("fake_quantize_abs_max", Rand([3], 0, 0), 8, 1),
        op("fake_quantize_dequantize_abs_max", X, 4, 1),
        *(op("fake_channel_wise_quantize_abs_max", X, 8, 1, axis, False) for axis in (0, 1)),
        op("fake_channel_wise_quantize_dequantize_abs_max", X, 8, 0, 1),
        op("fake_quantize_moving_average_abs_max", X, ONE, ONE, ONE, 0.9, 8, False, 1),
        op("fake_quantize_moving_average_abs_max", X, ONE, ONE, ONE, 0.9, 8, True, 0, results=1),
        op("fake_quantize_dequantize_moving_average_abs_max", X, ONE, ONE, ONE, 0.8, 8, False, 1),
        op(
            "fake_quantize_dequantize_moving_average_abs_max",
            X,
            ONE,
            ONE,
            ONE,
            0.8,
            8,
            True,
            0,
            results=1,
        ),
        legacy(
            "fake_quantize_dequantize_moving_average_abs_max_grad",
            "fake_quantize_dequantize_moving_average_abs_max_grad",
            "Out@GRAD",
            "X@GRAD",
            [X],
            moving_rate=0.9,
            bit_length=8,
            is_test=False,
            round_type=1,
        ),
        op("fake_quantize_range_abs_max", X, ONE, None, 4, 8, True, 1, results=1),
        static_op("moving_average_abs_max_scale", X, ONE, ONE, 0.9, False),
        op("fake_dequantize_max_abs", LEVELS, ONE, 127.0),
        op("fake_channel_wise_dequantize_max_abs", LEVELS, [SCALES], [8], 1, 1),
        op("fake_channel_wise_dequantize_max_abs", LEVELS, [SCALES, ONE], [8, 4], 0, 1),
        legacy(
            "straight_through_estimator_grad",
            "straight_through_estimator_grad",
            "Out@GRAD",
            "X@GRAD",
            [X],
        ),
    ]

    def test_a_window_forgets_its_maximum(self):
        scales = []
        with paddle.pir_utils.OldIrGuard(), paddle.static.scope_guard(paddle.static.Scope()):
            program, startup = paddle.static.Program(), paddle.static.Program()
            with paddle.static.program_guard(program, startup):
                x, step = paddle.static.data("x", [2]), paddle.static.data("step", [1], "int64")
                scale, ring = (
                    paddle.static.create_global_var([n], 0, "float32", True) for n in (1, 3)
                )
                block = program.global_block()
                block.append_op(
                    type="fake_quantize_range_abs_max",
                    inputs={"X": x, "InScale": scale, "Iter": step},
                    outputs={"Out": block.create_var(), "OutScale": scale, "OutScales": ring},
                    attrs={"window_size": 3},
                )
            executor = paddle.static.Executor(paddle.CustomPlace("npu", 0))
            executor.run(startup)
            with self.on_device_only():
                for index, largest in enumerate([1, 5, 2, 3, 1, 1, 1]):
                    feed = {"x": np.array([0.1, -largest], "float32"), "step": np.array([index])}
                    scales.append(executor.run(program, feed, [scale])[0].item())
        self.assertEqual(scales, [1, 5, 5, 5, 3, 3, 1])


def linear(x, scale, axis, *, is_test, observes=False, **options):
    attributes = [axis, 8, -128, 127, 0, is_test, observes]
    return static_op("quantize_linear", x, scale, scale, ONE, ONE, *attributes, **options)


class TestLinearQuantization(CaseTable):
    cases = [
        linear(X, ONE, -1, is_test=True, results=1),
        linear(X, SCALES, 1, is_test=True, results=1),
        linear(X, SCALES, 1, is_test=False, results=1),
        linear(X, ONE, -1, is_test=False),
        linear(X, ONE, -1, is_test=False, observes=True),
        legacy(
            "dequantize_linear_deprecated",
            "dequantize_linear",
            "X Scale ZeroPoint",
            "Y",
            [LEVELS, Rand([4], 1, 2, "float32"), SCALES],
            quant_axis=1,
        ),
        legacy(
            "quantize_linear_deprecated_infer",
            "quantize_linear",
            "X Scale ZeroPoint",
            "Y",
            [X, SCALES, SCALES],
            quant_axis=1,
        ),
        legacy(
            "quantize_linear_deprecated_train",
            "quantize_linear",
            f"X Scale ZeroPoint {STATE}",
            "Y OutState OutAccum OutScale",
            [X, *[ONE] * 4],
            quant_axis=-1,
            is_test=False,
        ),
        legacy(
            "dequantize_linear_deprecated",
            "dequantize_linear",
            "X Scale ZeroPoint",
            "Y",
            [LEVELS, FLOAT_SCALE, ONE],
            quant_axis=-1,
        ),
        op("dequantize_abs_max", LEVELS, FLOAT_SCALE, 127.0),
        op("dequantize_log", LEVELS, Rand([128], dtype="float32")),
    ]

    def test_weights_are_laid_out_as_on_the_cpu(self):
        layouts = [("llm.int8", 80, -1)] + [
            (f"weight_only_int{bits}", arch, group)
            for bits in (4, 8)
            for arch, group in ((70, -1), (80, -1), (80, 64))
        ]
        for dtype in ("float16", "bfloat16"):
            weight = Rand([128, 64]).draw(dtype, np.random.default_rng(0))
            for layout in layouts:
                with on_device("cpu"):
                    want = _C_ops.weight_quantize(weight.tensor(), *layout)
                with self.subTest(dtype=dtype, layout=layout), self.on_device_only():
                    got = _C_ops.weight_quantize(weight.tensor(), *layout)
                    for ours, theirs in zip(got, want, strict=True):
                        np.testing.assert_array_equal(ours.numpy(), theirs.numpy(), strict=True)
