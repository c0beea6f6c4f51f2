"""Paddle's tensors have up to nine axes, and aclnn's up to eight.

Paddle itself refuses to slice or expand at this rank.
"""

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import DeviceTest

# No two neighbours can merge once y is broadcast, or x is transposed.
X_SHAPE, Y_SHAPE = [2, 2, 2, 2, 3, 2, 2, 2, 2], [2, 1, 2, 1, 3, 1, 2, 1, 2]
ODD, REVERSED = [1, 3, 5, 7], list(range(9))[::-1]


# Each is a family, as a function of x and y, and numpy's version of it.
CALLS = {
    "unary": (lambda x, y: x.transpose(REVERSED).tanh(), lambda x, y: np.tanh(x.T)),
    "broadcast": (lambda x, y: x * y - y, lambda x, y: x * y - y),
    "where": (lambda x, y: paddle.where(x > y, x, -x), lambda x, y: np.where(x > y, x, -x)),
    "cast": (lambda x, y: x.transpose(REVERSED).astype("float64"), lambda x, y: x.T),
    "sum": (lambda x, y: x.sum(ODD), lambda x, y: x.sum(tuple(ODD))),
    "mean": (lambda x, y: x.mean(4, keepdim=True), lambda x, y: x.mean(4, keepdims=True)),
    "max": (lambda x, y: x.max(ODD), lambda x, y: x.max(tuple(ODD))),
    "any": (lambda x, y: (x > y).any(4), lambda x, y: (x > y).any(4)),
    "argmax": (lambda x, y: x.argmax(4), lambda x, y: x.argmax(4)),
    "cumsum": (lambda x, y: x.cumsum(4), lambda x, y: x.cumsum(4)),
    "sort": (lambda x, y: x.sort(4), lambda x, y: np.sort(x, 4)),
    "topk": (lambda x, y: x.topk(1, 4)[0], lambda x, y: x.max(4, keepdims=True)),
    "softmax": (
        lambda x, y: F.softmax(x, 4),
        lambda x, y: np.exp(x) / np.exp(x).sum(4, keepdims=True),
    ),
    "layer_norm": (
        lambda x, y: F.layer_norm(x, [2, 2], epsilon=1e-3),
        lambda x, y: (
            (x - x.mean((7, 8), keepdims=True)) / np.sqrt(x.var((7, 8), keepdims=True) + 1e-3)
        ),
    ),
    "matmul": (lambda x, y: y @ x, lambda x, y: y @ x),
    "concat": (lambda x, y: paddle.concat([x, x], 4), lambda x, y: np.concatenate([x, x], 4)),
    "stack": (
        lambda x, y: paddle.stack([x.sum(0)] * 2, 4),
        lambda x, y: np.stack([x.sum(0)] * 2, 4),
    ),
    "split": (lambda x, y: x.split([1, 2], 4)[1], lambda x, y: x[:, :, :, :, 1:]),
    "flip": (lambda x, y: x.flip(ODD), lambda x, y: np.flip(x, ODD)),
    "roll": (lambda x, y: x.roll(1, 4), lambda x, y: np.roll(x, 1, 4)),
    "tril": (lambda x, y: x.tril(), lambda x, y: np.tril(x)),
    "index": (lambda x, y: x[:, :, :, :, [2, 0]], lambda x, y: x[:, :, :, :, [2, 0]]),
    "gather": (lambda x, y: x.gather(paddle.to_tensor([2, 0]), 4), lambda x, y: x.take([2, 0], 4)),
    "mask": (lambda x, y: x[x > y], lambda x, y: x[x > y]),
    "nonzero": (lambda x, y: (x > y).nonzero(), lambda x, y: np.argwhere(x > y)),
}


class TestRankNine(DeviceTest):
    def test_values_and_gradients(self):
        rng = np.random.default_rng(0)
        arrays = [rng.uniform(-1, 1, shape) for shape in (X_SHAPE, Y_SHAPE)]
        steps = [rng.uniform(-1e-7, 1e-7, x.shape) for x in arrays]
        for name, (ours, reference) in CALLS.items():
            with self.subTest(name):
                inputs = [paddle.to_tensor(x, "float32", stop_gradient=False) for x in arrays]
                got, want = ours(*inputs), reference(*arrays)
                np.testing.assert_allclose(got.numpy(), want, atol=1e-5)
                if not got.is_floating_point():
                    continue
                # Many CPU gradients stop at six axes, so the reference is a finite difference.
                weights = rng.uniform(-1, 1, want.shape)
                got.backward(paddle.to_tensor(weights, got.dtype))
                moved = reference(*(x + step for x, step in zip(arrays, steps, strict=True)))
                pairs = zip(inputs, steps, strict=True)
                change = sum(
                    (x.grad.numpy() * step).sum() for x, step in pairs if x.grad is not None
                )
                self.assertAlmostEqual(change, ((moved - want) * weights).sum(), delta=1e-10)
