import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops
from paddle.incubate.nn.functional import fused_rotary_position_embedding

from paddle_npu_plugin.testing import Case, CaseTable, Rand, skip_before_3_3


def flash(q, k, v, mask=None, causal=False):
    mask = None if mask is None else mask.astype(q.dtype)
    return _C_ops.flash_attn(q, k, v, None, mask, 0.0, causal, False, False, "")[0]


def weights_by_definition(q, k, mask=None, causal=False):
    k = k.repeat_interleave(q.shape[2] // k.shape[2], 2)
    scores = q.transpose([0, 2, 1, 3]) @ k.transpose([0, 2, 3, 1]) * q.shape[3] ** -0.5
    seen = paddle.ones(scores.shape[2:])
    seen = seen.tril(k.shape[1] - q.shape[1]) if causal else seen
    scores = scores if mask is None else scores + mask.astype(q.dtype)
    return F.softmax(scores + (seen - 1) * 1e4) * seen


def mix(weights, v):
    v = v.repeat_interleave(weights.shape[1] // v.shape[2], 2)
    return (weights @ v.transpose([0, 2, 1, 3])).transpose([0, 2, 1, 3])


def by_definition(q, k, v, mask=None, causal=False):
    return mix(weights_by_definition(q, k, mask, causal), v)


def attention(queries, keys, value_width=8, **kwargs):
    args = [Rand([2, queries, 4, 8]), Rand([2, keys, 2, 8]), Rand([2, keys, 2, value_width])]
    return Case("flash_attn", flash, args, kwargs, reference=by_definition)


def rotary(interleaved, time_major=False, positions=None, tables=True, width=8):
    angles = np.arange(6)[:, None] * 1e4 ** (-np.arange(0, width, 2) / width)
    angles = np.repeat(angles, 2, 1) if interleaved else np.tile(angles, 2)

    def api(q, k):
        sin, cos = (
            paddle.assign(f(angles)[None, :, None]).astype(q.dtype) for f in (np.sin, np.cos)
        )
        ids = None if positions is None else paddle.assign(np.array(positions))
        given = (sin, cos) if tables else (None, None)
        return fused_rotary_position_embedding(q, k, None, *given, ids, interleaved, time_major)[:2]

    def rotate(x):
        x = x.transpose([1, 0, 2, 3]) if time_major else x
        chosen = paddle.to_tensor(angles[np.array(positions or [range(6)])][:, :, None], x.dtype)
        if interleaved:
            turned = paddle.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
        else:
            turned = paddle.concat([-x[..., width // 2 :], x[..., : width // 2]], -1)
        x = x * chosen.cos() + turned * chosen.sin()
        return x.transpose([1, 0, 2, 3]) if time_major else x

    lead = [6, 2] if time_major else [2, 6]
    args = [Rand([*lead, 4, 8]), Rand([*lead, 2, 8])]
    return Case(
        "fused_rotary_position_embedding", api, args, reference=lambda *x: [*map(rotate, x)]
    )


class TestAttention(CaseTable):
    cases = [
        attention(5, 7),
        attention(5, 7, causal=True),
        attention(1, 7, causal=True),
        attention(7, 5, causal=True),
        attention(5, 7, value_width=3),
        attention(5, 7, mask=Rand([2, 1, 5, 7], -3, 0, "int32")),
        rotary(True),
        rotary(True, tables=False),
        rotary(False, time_major=True),
        rotary(False, positions=[[0, 2, 1, 5, 4, 3], [1, 1, 0, 3, 2, 5]]),
    ]

    @skip_before_3_3("has no paddle.nn.attention")
    def test_each_route_from_python(self):
        from paddle.nn.attention import SDPBackend, sdpa_kernel

        q = paddle.randn([1, 40, 2, 8]).astype("float16")
        want = by_definition(*[q.astype("float32")] * 3, causal=True).numpy()
        for backend in SDPBackend.MATH, SDPBackend.FLASH_ATTENTION:
            with sdpa_kernel(backend), self.on_device_only() as seen:
                got = [F.scaled_dot_product_attention(q, q, q, is_causal=True)]
                # Its flash route reads a flag that only Paddle's GPU builds define.
                if backend == SDPBackend.MATH:
                    got.append(F.flash_attention.flash_attention(q, q, q, causal=True)[0])
            fused = ("flash_attn", "float16") in seen.kernels
            self.assertEqual(fused, backend == SDPBackend.FLASH_ATTENTION)
            for result in got:
                np.testing.assert_allclose(result.numpy(), want, atol=1e-2)

    def test_long_causal_sequences_use_the_compressed_mask(self):
        q, v = paddle.zeros([1, 2100, 1, 1]), paddle.arange(2100.0).reshape([1, -1, 1, 1])
        with self.on_device_only():
            means = flash(q, q, v, causal=True)
        np.testing.assert_allclose(means.numpy().ravel(), np.arange(2100) / 2, rtol=1e-4)

    def test_dropout_drops_the_same_weights_in_both_directions(self):
        for mask in None, paddle.zeros([1, 1, 9, 9]):
            inputs = [paddle.randn([2, 9, 2, 4]) for _ in range(3)]
            for x in inputs:
                x.stop_gradient = False
            with self.on_device_only():
                out, kept, _, _ = _C_ops.flash_attn(
                    *inputs, None, mask, 0.25, False, True, False, ""
                )
                got = [out, *paddle.grad(out * out, inputs)]
            keep = (kept != 0).astype("float32").detach()
            self.assertAlmostEqual(float(keep.mean()), 0.75, delta=0.12)
            want = mix(weights_by_definition(*inputs[:2]) * keep / 0.75, inputs[2])
            for ours, theirs in zip(got, [want, *paddle.grad(want * want, inputs)], strict=True):
                np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-4)
