"""The official plugin's custom ops, loaded and called as PaddleX and PaddleNLP do."""

import os
from itertools import pairwise

import numpy as np
import paddle
from paddle.base import core
from paddle.utils.cpp_extension.extension_utils import load_op_meta_info_and_register_op

from paddle_npu_plugin.testing import DeviceTest, Rand, to_numpy
from paddle_npu_plugin.testing.values import TOLERANCE

FLOATS = ("float32", "float16", "bfloat16")


def setUpModule():
    # Those packages pass the bare file name, and each of their modules loads it again.
    for library in 2 * os.listdir(os.environ["CUSTOM_DEVICE_ROOT"]):
        if library.endswith(".so"):
            load_op_meta_info_and_register_op(library)


def custom(name, *args):
    run = core.eager._run_custom_op if paddle.in_dynamic_mode() else paddle._C_ops._run_custom_op
    return run(name, *args)


def rms_norm(x, gamma):
    axes = list(range(-gamma.ndim, 0))
    return x * paddle.rsqrt((x * x).mean(axes, keepdim=True) + 1e-3) * gamma


def rope(x, cos, sin):
    first, second = x.chunk(2, axis=-1)
    return x * cos.detach() + paddle.concat([-second, first], axis=-1) * sin.detach()


def flash(q, k, v, mask=None, ends=([], []), dropout=0.0, causal=False, is_test=False, seed=None):
    options = dropout, causal, True, is_test, True, q.ndim == 3
    return custom("flash_attention_npu", q, k, v, seed, mask, *ends, *options)


def attend(q, k, v, hidden=None):
    q, k, v = (x.repeat_interleave(q.shape[2] // x.shape[2], 2).swapaxes(1, 2) for x in (q, k, v))
    scores = q @ k.mT / q.shape[-1] ** 0.5
    if hidden is not None:
        scores = scores - 1e30 * paddle.to_tensor(hidden.astype("float32"))
    return (paddle.nn.functional.softmax(scores) @ v).swapaxes(1, 2)


def future(length):
    return ~np.tri(length, dtype=bool)


class CustomOpTest(DeviceTest):
    def compare(self, ours, reference, *shapes, dtypes=FLOATS):
        """Compares the result, and the gradients that `reference` has, with float32 on the CPU."""

        def run(function, inputs):
            for x in inputs:
                x.stop_gradient = False
            out = function(*inputs)
            weights = np.random.default_rng(1).integers(-2, 3, out.shape)
            out.backward(paddle.to_tensor(weights.astype("float32")).astype(out.dtype))
            return [out, *(x.grad for x in inputs if x.grad is not None)]

        for dtype in dtypes:
            rng = np.random.default_rng(0)
            arrays = [Rand(shape, -1, 1).draw(dtype, rng) for shape in shapes]
            paddle.set_device("cpu")
            want = run(reference, [paddle.to_tensor(x.values, "float32") for x in arrays])
            paddle.set_device("npu")
            with self.subTest(dtype=dtype), self.on_device_only():
                for got, wanted in zip(run(ours, [x.tensor() for x in arrays]), want, strict=True):
                    self.assertEqual(got.dtype, getattr(paddle, dtype))
                    wanted = wanted.numpy()
                    scale = TOLERANCE[dtype] * max(1, np.abs(wanted).max(initial=0))
                    np.testing.assert_allclose(to_numpy(got), wanted, rtol=0, atol=scale)


class TestNormAndRope(CustomOpTest):
    def test_rms_norm(self):
        for gamma in ([8], [3, 8]):
            self.compare(
                lambda *xs: custom("rms_norm_npu", *xs, 1e-3)[0], rms_norm, [2, 3, 8], gamma
            )

    def test_rms_norm_returns_its_scale_in_one_launch(self):
        x, gamma = paddle.full([2, 3, 8], 2, "float16"), paddle.ones([8], "float16")
        with self.on_device_only() as seen:
            _, rstd = custom("rms_norm_npu", x, gamma, 0.0)
        self.assertEqual(seen.launches, ["aclnnRmsNorm"])
        np.testing.assert_array_equal(rstd.numpy(), np.full([2, 3, 1], 0.5, "float32"), strict=True)

    def test_rope(self):
        table = [1, 5, 1, 64]
        self.compare(lambda *xs: custom("fused_rope", *xs)[0], rope, [2, 5, 3, 64], table, table)

    def test_in_a_static_graph(self):
        def block(x, gamma, table):
            x = custom("fused_rope", custom("rms_norm_npu", x, gamma, 1e-3)[0], table, table)[0]
            return flash(x, x, x, causal=True)[0]

        def reference(x, gamma, table):
            x = rope(rms_norm(x, gamma), table, table)
            return attend(x, x, x, future(5))

        graph = paddle.jit.to_static(block, full_graph=True, backend=None)
        self.compare(
            lambda x, gamma, table: graph(x, gamma, table.detach()),
            reference, [2, 5, 3, 8], [8], [1, 5, 1, 8], dtypes=["float32"],
        )  # fmt: skip

    def test_invalid_arguments_raise(self):
        x, row = paddle.ones([2, 5, 3, 8]), paddle.ones([8])
        for message, args in {
            "does not end in": ("rms_norm_npu", x, row[:4], 0.0),
            "needs a dense tensor as gamma": ("rms_norm_npu", x, None, 0.0),
            "not int32": ("rms_norm_npu", x.astype("int32"), row, 0.0),
            "on Place.cpu": ("rms_norm_npu", x.cpu(), row, 0.0),
            "cos and sin must have shape": ("fused_rope", x, x, x),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                custom(*args)


class TestFlashAttention(CustomOpTest):
    Q, KV = [2, 6, 4, 8], [2, 6, 2, 8]

    def test_plain_and_causal(self):
        self.compare(lambda *xs: flash(*xs)[0], attend, self.Q, [2, 9, 2, 8], [2, 9, 2, 8])
        # With `causal`, PaddleX passes a padding mask that is to be ignored.
        self.compare(
            lambda *xs: flash(*xs, mask=paddle.ones([2, 6], "int64"), causal=True)[0],
            lambda *xs: attend(*xs, future(6)), self.Q, self.KV, self.KV,
        )  # fmt: skip

    def test_true_hides_a_key(self):
        for shape in ([6, 6], [2, 1, 6, 6], [1, 4, 6, 6], [2, 1, 1, 6]):
            hidden = np.random.default_rng(0).random(shape) < 0.4
            hidden[..., 0] = False
            for v in (self.KV, [2, 6, 2, 12]):  # The fused operator does not take the wider one.
                self.compare(
                    lambda *xs, hidden=hidden: flash(*xs, paddle.to_tensor(hidden))[0],
                    lambda *xs, hidden=hidden: attend(*xs, hidden),
                    self.Q, self.KV, v, dtypes=["float32"],
                )  # fmt: skip

    def test_variable_lengths(self):
        for q_ends, k_ends, causal in [
            ([3, 6, 6, 11], [3, 6, 6, 11], True),
            ([2, 4, 11], [5, 10, 13], False),
        ]:

            def reference(q, k, v, q_ends=q_ends, k_ends=k_ends, causal=causal):
                spans = zip(pairwise([0, *q_ends]), pairwise([0, *k_ends]), strict=True)
                parts = [
                    attend(
                        q[None, a:b], k[None, c:d], v[None, c:d], future(b - a) if causal else None
                    )
                    for (a, b), (c, d) in spans
                    if a < b
                ]
                return paddle.concat(parts, axis=1)[0]

            def ours(*xs, ends=(q_ends, k_ends), causal=causal):
                return flash(*xs, ends=ends, causal=causal)[0]

            kv = [k_ends[-1], 2, 8]
            self.compare(ours, reference, [11, 4, 8], kv, kv)

    def test_equal_lengths_take_one_launch_and_give_the_statistics(self):
        x = paddle.zeros([12, 2, 8], "bfloat16")
        with self.on_device_only() as seen:
            out, maxima, sums, _, _, _, scores = flash(x, x, x, ends=2 * [[4, 8, 12]])
        self.assertEqual(seen.launches.count("aclnnFlashAttentionScore"), 1)
        self.assertEqual((out.shape, scores.item(), seen.syncs), ([12, 2, 8], 3 * 2 * 4 * 4, 0))
        np.testing.assert_array_equal(maxima.numpy(), np.zeros([12, 2, 8], "float32"), strict=True)
        np.testing.assert_array_equal(sums.numpy(), np.full([12, 2, 8], 4, "float32"), strict=True)

    def test_the_gradient_drops_what_the_forward_pass_dropped(self):
        # With these values the result is the weights, whose column sums are v's gradient.
        q, v = paddle.zeros([32, 1, 16]), paddle.eye(16).tile([2, 1]).unsqueeze(1)
        ends, seed = ([16, 32], [16, 32]), paddle.to_tensor([7, 4])
        v.stop_gradient = False
        out = flash(q, q, v, ends=ends, dropout=0.5)[0]
        out.sum().backward()
        weights = out.numpy().reshape(2, 16, 16)
        self.assertEqual(set(weights.flat), {0, 1 / 8})
        np.testing.assert_allclose(v.grad.numpy()[:, 0, 0], weights.sum(1).ravel())
        fixed = [flash(q, q, v, ends=ends, dropout=0.5, seed=seed)[0].tolist() for _ in range(2)]
        self.assertEqual(*fixed)
        self.compare(
            lambda *xs: flash(*xs, dropout=0.5, is_test=True)[0], attend, *3 * [self.Q],
            dtypes=["float32"],
        )  # fmt: skip

    def test_lengths_may_be_none_or_tensors(self):
        x = paddle.rand([1, 6, 2, 8])
        want, ends = flash(x, x, x)[0].numpy(), paddle.to_tensor([6], "int32")
        np.testing.assert_array_equal(flash(x, x, x, ends=(None, None))[0], want)
        np.testing.assert_array_equal(flash(x[0], x[0], x[0], ends=(ends, ends))[0], want[0])

    def test_invalid_arguments_raise(self):
        x = paddle.ones([6, 2, 8])
        for message, options in {
            "do not cover": {"ends": ([3, 7], [3, 7])},
            "must not decrease": {"ends": ([4, 2, 6], [4, 2, 6])},
            "must be bool": {"ends": ([6], [6]), "mask": paddle.ones([6, 6])},
            "dropout must be": {"ends": ([6], [6]), "dropout": 1.5},
        }.items():
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                flash(x, x, x, **options)
