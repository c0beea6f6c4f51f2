"""What the zoo holds, and what a user's factory is turned into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray

from paddle_npu_plugin.testing.execution import flatten

Loss = Callable[[Any], paddle.Tensor]


def floating_outputs(outputs: Any) -> list[paddle.Tensor]:
    """The floating tensors in a model's result, however it nests them."""
    tensors = (x for x in flatten(outputs) if isinstance(x, paddle.Tensor))
    return [x for x in tensors if paddle.is_floating_point(x)]


def regression_loss(outputs: Any) -> paddle.Tensor:
    """Suits any model: the squared distance of each output from a fixed wave."""
    losses = []
    for output in floating_outputs(outputs):
        target = paddle.arange(int(output.size), dtype="float32").remainder(paddle.full([], 7.0))
        losses.append((output.astype("float32").flatten() - (target / 3 - 1)).square().mean())
    if not losses:
        raise ValueError("the model returns no floating-point tensor")
    return paddle.add_n(losses)


def classification_loss(outputs: Any) -> paddle.Tensor:
    """Cross entropy along the last axis of each output, with the classes as labels in turn."""
    losses = []
    for output in floating_outputs(outputs):
        logits = output.astype("float32").reshape([-1, output.shape[-1]])
        labels = paddle.arange(logits.shape[0]) % logits.shape[1]
        losses.append(paddle.nn.functional.cross_entropy(logits, labels))
    return paddle.add_n(losses)


def sample(shape: Sequence[int], dtype: str = "float32", limit: int = 2) -> NDArray[Any]:
    """A repeatable input: normal values, or whole numbers below `limit`."""
    rng = np.random.default_rng(list(shape))
    values = rng.standard_normal(shape) if "float" in dtype else rng.integers(0, limit, shape)
    return np.asarray(values).astype(dtype)


@dataclass(frozen=True)
class Model:
    # Makes the layer on the current device.
    build: Callable[[], paddle.nn.Layer]
    inputs: Sequence[NDArray[Any]]
    loss: Loss = regression_loss

    def make(self) -> paddle.nn.Layer:
        """In a scope of its own, since a model may give its parameters fixed names."""
        with paddle.utils.unique_name.guard():
            return self.build()
