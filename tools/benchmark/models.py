"""Training steps that are written once, and do the same work in Paddle and in PyTorch."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.benchmark.workload import Framework, Run

CLASSES, WORDS = 100, 2000
RANDOM = np.random.default_rng(0)


class Layers:
    """The framework's layers, by names that hide the differences of spelling."""

    def __init__(self, framework: Framework) -> None:
        self.framework, self.nn = framework, framework.api.nn

    def spatial(self, name: str, *arguments: object) -> Any:
        return getattr(self.nn, name + ("2d" if self.framework.is_torch else "2D"))(*arguments)

    def convolution(self, x: int, y: int, window: int, stride: int = 1, groups: int = 1) -> Any:
        """From x channels to y, with batch normalization."""
        bias = {"bias" if self.framework.is_torch else "bias_attr": False}
        kind = self.nn.Conv2d if self.framework.is_torch else self.nn.Conv2D
        layer = kind(x, y, window, stride, window // 2, groups=groups, **bias)
        return self.nn.Sequential(layer, self.spatial("BatchNorm", y))

    def residual(self, shortcut: Any, *body: Any) -> Any:
        block = self.nn.Sequential(self.nn.Sequential(*body), shortcut)
        block.forward = lambda x: block[0](x) + block[1](x)
        return block

    def classifier(self, body: list[Any], channels: int, batch: int, side: int) -> Run:
        head = self.spatial("AdaptiveAvgPool", 1), self.nn.Flatten()
        model = self.nn.Sequential(*body, *head, self.nn.Linear(channels, CLASSES))
        if self.framework.is_torch:
            update = self.framework.api.optim.SGD(model.parameters(), 0.01, 0.9)
        else:
            update = self.framework.api.optimizer.Momentum(0.01, 0.9, model.parameters())
        images = RANDOM.random((batch, 3, side, side), "float32")
        return self.step(model, update, images, RANDOM.integers(0, CLASSES, batch))

    def step(self, model: Any, update: Any, *data: NDArray[Any]) -> Run:
        x, labels = (self.framework.tensor(values, values.dtype.name) for values in data)
        clear = update.zero_grad if self.framework.is_torch else update.clear_grad

        def run() -> None:
            self.framework.functional.cross_entropy(model(x), labels).backward()
            update.step()
            clear()

        return run


def resnet18(layers: Layers, batch: int) -> Run:
    nn, convolution = layers.nn, layers.convolution
    body = [convolution(3, 64, 7, 2), nn.ReLU(), layers.spatial("MaxPool", 3, 2, 1)]
    for x, y in pairwise([64, 64, 64, 128, 128, 256, 256, 512, 512]):
        shortcut = nn.Identity() if x == y else convolution(x, y, 1, 2)
        block = convolution(x, y, 3, y // x), nn.ReLU(), convolution(y, y, 3)
        body += [layers.residual(shortcut, *block), nn.ReLU()]
    return layers.classifier(body, 512, batch, side=104)


def mobilenet_v1(layers: Layers, batch: int) -> Run:
    nn, convolution = layers.nn, layers.convolution
    body = [convolution(3, 32, 3, 2), nn.ReLU()]
    for x, y in pairwise([32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024]):
        stride = 1 if x == 32 else y // x
        body += [convolution(x, x, 3, stride, x), nn.ReLU(), convolution(x, y, 1), nn.ReLU()]
    return layers.classifier(body, 1024, batch, side=120)


def transformer(layers: Layers, batch: int) -> Run:
    nn, api, is_torch = layers.nn, layers.framework.api, layers.framework.is_torch
    width, length = 192, 100
    order = {"batch_first": True} if is_torch else {}
    model = nn.Sequential(
        nn.Embedding(WORDS, width),
        *(nn.TransformerEncoderLayer(width, 6, 4 * width, 0.1, "gelu", **order) for _ in range(3)),
        nn.Linear(width, WORDS),
        nn.Flatten(0, 1),
    )
    parameters = model.parameters()
    update = api.optim.AdamW(parameters) if is_torch else api.optimizer.AdamW(parameters=parameters)
    words = RANDOM.integers(0, WORDS, (batch, length))
    return layers.step(model, update, words, RANDOM.permutation(words.ravel()))


MODELS: dict[str, Callable[[Layers, int], Run]] = {
    model.__name__: model for model in (resnet18, mobilenet_v1, transformer)
}
