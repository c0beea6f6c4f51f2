"""A .pdmodel of the operators that Paddle 2 exported, which Paddle 3's layers cannot build."""

import numpy as np
import paddle

BOOL, INT32, INT64, FLOAT32 = 0, 2, 3, 5


def op(kind, inputs, outputs="Out", **attributes):
    """Appends an operator, and returns its first output."""
    block = paddle.static.default_main_program().global_block()
    results = {name: block.create_var(dtype="float32") for name in outputs.split()}
    inputs = inputs if isinstance(inputs, dict) else {"X": inputs}
    block.append_op(type=kind, inputs=inputs, outputs=results, attrs=attributes)
    return next(iter(results.values()))


def weight(*shape, low=-0.5):
    block = paddle.static.default_main_program().global_block()
    variable = block.create_var(shape=shape, dtype="float32", persistable=True)
    values = np.random.default_rng(len(block.vars)).uniform(low, low + 1, shape).astype("float32")
    paddle.static.global_scope().var(variable.name).get_tensor().set(values, paddle.CPUPlace())
    return variable


def binary(kind, x, y, **attributes):
    return op(kind, {"X": x, "Y": y}, **attributes)


def reshaping(kind, inputs, **attributes):
    return op(kind, inputs, "Out XShape", **attributes)


def convolution(kind, x, *shape, **attributes):
    x = op(kind, {"Input": x, "Filter": weight(*shape)}, "Output", **attributes)
    return binary("elementwise_add", x, weight(8), axis=1)


def batch_norm(x):
    inputs = {"X": x} | {name: weight(8, low=0.5) for name in ("Scale", "Bias", "Mean", "Variance")}
    block = paddle.static.default_main_program().global_block()
    outputs = {
        name: block.create_var(dtype="float32") for name in ("Y", "SavedMean", "SavedVariance")
    }
    outputs |= {"MeanOut": inputs["Mean"], "VarianceOut": inputs["Variance"]}
    block.append_op(type="batch_norm", inputs=inputs, outputs=outputs, attrs={"is_test": True})
    return outputs["Y"]


def backbone(image):
    x = op("hard_swish", batch_norm(convolution("conv2d", image, 8, 3, 3, 3, paddings=[1, 1])))
    x = op("pool2d", x, pooling_type="max", ksize=[2, 2], strides=[2, 2])
    x = op("relu6", convolution("depthwise_conv2d", x, 8, 1, 3, 3, paddings=[1, 1], groups=8))
    gate = op("pool2d", x, pooling_type="avg", ksize=[1, 1], adaptive=True)
    x = binary("elementwise_mul", x, op("hard_sigmoid", gate))
    up = op("swish", convolution("conv2d_transpose", x, 8, 8, 2, 2, strides=[2, 2]))
    doubled = {"align_corners": False, "interp_method": "nearest"}
    x = op("concat", [up, op("nearest_interp_v2", x, scale=[2.0, 2.0], **doubled)], axis=1)
    size = op("slice", {"Input": op("shape", {"Input": image})}, axes=[0], starts=[2], ends=[4])
    return op("bilinear_interp_v2", {"X": x, "OutSize": size}, interp_method="bilinear")


def head(x):
    x = reshaping("squeeze2", op("reduce_mean", x, dim=[2], keep_dim=True), axes=[2])
    x = reshaping("transpose2", x, axis=[0, 2, 1])
    norm = {"X": x, "Scale": weight(16), "Bias": weight(16)}
    x = op("layer_norm", norm, "Y Mean Variance", begin_norm_axis=2)
    scores = op("softmax", binary("matmul", x, x, transpose_Y=True, alpha=0.25), axis=-1)
    x = op("dropout", binary("matmul_v2", scores, x), "Out Mask", is_test=True)
    x = binary("matmul_v2", op("gelu", x), weight(16, 6))
    x = op("scale", binary("elementwise_add", x, weight(6), axis=2), scale=2.0, bias=1.0)
    batch = op("slice", {"Input": op("shape", {"Input": x})}, axes=[0], starts=[0], ends=[1])
    rest = op("fill_constant", {}, shape=[1], value=-1.0, dtype=INT32)
    flat = reshaping("reshape2", {"X": x, "ShapeTensor": [batch, rest]}, shape=[-1, -1])
    labels = op("arg_max", x, axis=-1, dtype=INT64)
    words = op("lookup_table_v2", {"W": weight(6, 4), "Ids": labels})
    positive = binary("greater_than", flat, op("fill_any_like", flat, value=0.0, dtype=FLOAT32))
    return [
        op("top_k_v2", flat, "Out Indices", k=3),
        reshaping("flatten_contiguous_range", words, start_axis=1, stop_axis=2),
        op("reduce_sum", op("cast", positive, in_dtype=BOOL, out_dtype=FLOAT32), dim=[1]),
        op("cast", labels, in_dtype=INT64, out_dtype=INT32),
        op("expand_v2", reshaping("unsqueeze2", flat, axes=[0]), shape=[2, -1, -1]),
    ]


def export_legacy(path):
    with paddle.pir_utils.OldIrGuard(), paddle.static.program_guard(paddle.static.Program()):
        image = paddle.static.data("x", [None, 3, 6, None])
        executor = paddle.static.Executor(paddle.CPUPlace())
        paddle.static.save_inference_model(str(path), [image], head(backbone(image)), executor)
