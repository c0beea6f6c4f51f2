"""Train a small convolutional net on scikit-learn's handwritten digits, on npu."""

from collections.abc import Callable

import numpy as np
import paddle
from paddle import nn
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import paddle_npu_plugin

EPOCHS = 12
BATCH = 64


def network() -> nn.Layer:
    return nn.Sequential(
        nn.Conv2D(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2D(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2D(2),
        nn.Flatten(),
        nn.Linear(32 * 4 * 4, 10),
    )


def train(report: Callable[[str], None] = print) -> float:
    """Returns the accuracy on a held-out quarter of the digits."""
    paddle.set_device("npu")
    paddle.seed(0)
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype("float32")
    x, x_test, y, y_test = train_test_split(images, digits.target.astype("int64"), random_state=0)
    model = network()
    optimizer = paddle.optimizer.Adam(3e-3, parameters=model.parameters())
    rng = np.random.default_rng(0)
    for epoch in range(1, EPOCHS + 1):
        for batch in np.array_split(rng.permutation(len(x)), len(x) // BATCH):
            logits = model(paddle.to_tensor(x[batch]))
            loss = nn.functional.cross_entropy(logits, paddle.to_tensor(y[batch]))
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
        report(f"epoch {epoch:2}: loss {float(loss):.4f}")
    with paddle.no_grad():
        guesses = model(paddle.to_tensor(x_test)).argmax(axis=1).numpy()
    return float(np.mean(guesses == y_test))


def main() -> None:
    with paddle_npu_plugin.trace() as seen:
        accuracy = train()
    print(
        f"test accuracy {accuracy:.1%} on npu ({paddle_npu_plugin.backend()}): "
        f"{len(seen.launches)} launches, {len(seen.fallbacks)} CPU fallbacks"
    )


if __name__ == "__main__":
    main()
