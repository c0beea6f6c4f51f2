"""Five small float32 training steps, on Paddle's current device."""

from collections.abc import Callable
from functools import partial

import paddle
from paddle import nn, optimizer
from paddle.vision import models

Step = Callable[[], paddle.Tensor]
BATCH, CLASSES, SIDE = 4, 10, 64
WORDS, LENGTH, WIDTH = 1000, 32, 128


def classifying(model: nn.Layer, update: optimizer.Optimizer, x: paddle.Tensor) -> Step:
    rows, classes = model(x).shape
    labels = paddle.randint(0, classes, [rows, 1])

    def step() -> paddle.Tensor:
        loss: paddle.Tensor = nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        update.step()
        update.clear_grad()
        return loss

    return step


def lenet() -> Step:
    model = models.LeNet(CLASSES)
    adam = optimizer.Adam(1e-3, parameters=model.parameters())
    return classifying(model, adam, paddle.rand([BATCH, 1, 28, 28]))


def image_model(architecture: Callable[..., nn.Layer]) -> Step:
    model = architecture(num_classes=CLASSES)
    momentum = optimizer.Momentum(0.01, 0.9, model.parameters())
    return classifying(model, momentum, paddle.rand([BATCH, 3, SIDE, SIDE]))


def transformer() -> Step:
    model = nn.Sequential(
        nn.Embedding(WORDS, WIDTH),
        nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, dropout=0.1), 2),
        nn.Linear(WIDTH, WORDS),
        nn.Flatten(0, 1),
    )
    adamw = optimizer.AdamW(1e-3, parameters=model.parameters(), weight_decay=0.01)
    return classifying(model, adamw, paddle.randint(0, WORDS, [BATCH, LENGTH]))


STEPS: dict[str, Callable[[], Step]] = {
    "lenet": lenet,
    "resnet18": partial(image_model, models.resnet18),
    "resnet50": partial(image_model, models.resnet50),
    "mobilenet_v3_small": partial(image_model, models.mobilenet_v3_small),
    "transformer": transformer,
}
