"""A few ops of every kernel family. A parameter's name says which input it takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Function = Callable[..., Any]


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int
    image: tuple[int, int, int, int]


@cache
def inputs(size: Size) -> dict[str, NDArray[Any]]:
    random = np.random.default_rng(0)
    rows, columns, (batch, channels, height, width) = size.rows, size.columns, size.image
    shapes = {
        **dict.fromkeys(["x", "y"], (rows, columns)),
        **dict.fromkeys(["row", "shift"], (columns,)),
        "weight": (columns, columns // 4),
        "heads": (batch, 4, 2 * height, channels),
        "image": size.image,
        "grid": (batch, height, width, 2),
        **dict.fromkeys(["gain", "bias"], (channels,)),
        "filters": (channels, channels, 3, 3),
        "depthwise": (channels, 1, 3, 3),
    }
    noise = random.uniform(-0.1, 0.1, (batch, columns // 4, columns // 4))
    return {
        **{name: random.uniform(-1, 1, shape).astype("float32") for name, shape in shapes.items()},
        **dict.fromkeys(["target", "positive"], random.random((rows, columns), "float32")),
        **dict.fromkeys(["mean", "variance"], np.ones(channels, "float32")),
        "definite": (np.eye(columns // 4) + noise @ noise.swapaxes(1, 2)).astype("float32"),
        "mask": random.random((rows, columns)) < 0.5,
        "other_mask": random.random((rows, columns)) < 0.5,
        "ids": random.integers(0, rows, rows),
        "labels": random.integers(0, columns, rows),
        "places": random.integers(0, columns, (rows, columns)),
    }


WITHOUT_GRADIENT = {"target", "mean", "variance"}

# Given the framework's module `m` and its nn.functional `f`. A pair is for Paddle and PyTorch.
FAMILIES: dict[str, dict[str, Function | tuple[Function, Function]]] = {
    "activation": {
        "relu": lambda f, x: f.relu(x),
        "gelu": lambda f, x: f.gelu(x),
        "silu": lambda f, x: f.silu(x),
    },
    "arithmetic": {
        "add": lambda x, y: x + y,
        "multiply by a row": lambda x, row: x * row,
        "divide": lambda x, y: x / y,
    },
    "bounds": {
        "abs": lambda x: x.abs(),
        "clip": lambda x: x.clip(-0.5, 0.5),
        "maximum": lambda x, y: x.maximum(y),
    },
    "special": {"erf": lambda x: x.erf(), "lgamma": lambda positive: positive.lgamma()},
    "logic": {
        "greater": lambda x, y: x > y,
        "and": lambda mask, other_mask: mask.logical_and(other_mask),
        "where": lambda m, mask, x, y: m.where(mask, x, y),
    },
    "creation": {
        "full": lambda m, x: m.full_like(x, 2.5),
        "cast": (lambda x: x.astype("int32"), lambda x: x.int()),
        "tril": lambda x: x.tril(),
    },
    "random": {
        "noise": lambda m, x: x + m.randn(x.shape, dtype=x.dtype),
        "dropout": lambda f, x: f.dropout(x, 0.1),
    },
    "reduction": {
        "sum of rows": lambda x: x.sum(0),
        "mean of images": lambda image: image.mean([2, 3]),
        # Its gradient is a thousand times slower on Paddle's CPU, which would distort every mean.
        "max": (lambda x: x.detach().max(1), lambda x: x.detach().amax(1)),
        "argmax": lambda x: x.argmax(1),
    },
    "scan": {"cumsum": lambda x: x.cumsum(1), "logcumsumexp": lambda x: x.logcumsumexp(0)},
    "sort": {"argsort": lambda x: x.argsort(1), "topk": lambda x: x.topk(5)[0]},
    "shape": {
        "concat": lambda m, x, y: m.concat([x, y], 1),
        "tile": lambda x: x.tile([1, 2]),
        "flip": lambda x: x.flip([1]),
        "reflect": lambda f, image: f.pad(image, [2, 2, 2, 2], "reflect"),
    },
    "indexing": {
        "embedding": lambda f, ids, x: f.embedding(ids, x),
        "index_select": lambda x, labels: x.index_select(index=labels, axis=1),
        "take_along_axis": (
            lambda x, places: x.take_along_axis(places, 1),
            lambda x, places: x.gather(1, places),
        ),
        "index_add": (
            lambda x, ids, y: x.index_add(ids, 0, y),
            lambda x, ids, y: x.index_add(0, ids, y),
        ),
    },
    "softmax": {
        "last axis": lambda f, x: f.softmax(x, -1),
        "channels": lambda f, image: f.softmax(image, 1),
    },
    "loss": {
        "cross_entropy": lambda f, x, labels: f.cross_entropy(x, labels),
        "mse": lambda f, x, target: f.mse_loss(x, target),
        "bce": lambda f, x, target: f.binary_cross_entropy_with_logits(x, target),
    },
    "normalization": {
        "batch": lambda f, image, mean, variance, gain, bias: f.batch_norm(
            image, mean, variance, gain, bias, training=True
        ),
        "layer": lambda f, x, row, shift: f.layer_norm(x, x.shape[1:], row, shift),
        "group": lambda f, image, gain, bias: f.group_norm(image, 4, weight=gain, bias=bias),
    },
    "matmul": {
        "matrices": lambda x, weight: x @ weight,
        "attention": lambda f, heads: f.softmax(heads @ heads.mT, -1) @ heads,
    },
    "linear algebra": {
        "inverse": lambda m, definite: m.linalg.inv(definite),
        "cholesky": lambda m, definite: m.linalg.cholesky(definite),
        "solve": lambda m, definite, weight: m.linalg.solve(definite, weight[: weight.shape[1]]),
    },
    "complex": {
        "product": lambda m, x, y: m.view_as_real(m.complex(x, y) * m.complex(y, x)),
        "magnitude": lambda m, x, y: m.complex(x, y).abs(),
    },
    "fourier": {
        "spectra": lambda m, x: m.view_as_real(m.fft.rfft(x)),
        "images": lambda m, image: m.fft.irfft2(m.fft.rfft2(image)),
    },
    "convolution": {
        "3x3": lambda f, image, filters: f.conv2d(image, filters, padding=1),
        "depthwise": lambda f, image, depthwise: f.conv2d(image, depthwise, groups=image.shape[1]),
    },
    "pooling": {
        "max": lambda f, image: f.max_pool2d(image, 3, 2, 1),
        "average": lambda f, image: f.avg_pool2d(image, 2),
        "adaptive": lambda f, image: f.adaptive_avg_pool2d(image, 7),
    },
    "resampling": {
        "nearest": lambda f, image: f.interpolate(image, scale_factor=2),
        "bilinear": lambda f, image: f.interpolate(image, scale_factor=1.5, mode="bilinear"),
        "grid_sample": lambda f, image, grid: f.grid_sample(image, grid, align_corners=True),
    },
}
