"""A few optimiser steps on given gradients, for comparing devices, dtypes and modes."""

import warnings
from contextlib import contextmanager

import numpy as np
import paddle

SHAPES = ((3, 4), (5,), (2, 1, 3))
HALVES = ("float16", "bfloat16")
FLOATS = ("float32", *HALVES, "float64")


@contextmanager
def on(device):
    paddle.set_device(device)
    try:
        yield
    finally:
        paddle.set_device("npu")


@contextmanager
def static_mode():
    paddle.enable_static()
    try:
        yield
    finally:
        paddle.disable_static()


def draw(shapes, seed):
    """Values that every floating dtype holds exactly."""
    rng = np.random.default_rng(seed)
    return [np.asarray(rng.integers(-64, 64, shape) / 32, "float32") for shape in shapes]


def tensor(values, dtype):
    return paddle.to_tensor(values).astype(dtype)


def read(x):
    return (x if x.dtype == paddle.float64 else x.astype("float32")).numpy()


class Training:
    """`make(parameters=...)` gives the optimiser."""

    def __init__(self, make, dtype="float32", shapes=SHAPES):
        self.shapes, self.dtype, self.seed = shapes, dtype, 0
        with paddle.utils.unique_name.guard():
            self.parameters = [
                paddle.base.framework.EagerParamBase.from_tensor(tensor(x, dtype), name=f"p{i}")
                for i, x in enumerate(draw(shapes, 0))
            ]
            self.optimizer = make(parameters=self.parameters)

    def set_gradients(self):
        self.seed += 1
        for parameter, grad in zip(self.parameters, draw(self.shapes, self.seed), strict=True):
            parameter.grad = tensor(grad, self.dtype)

    def run(self, steps):
        for _ in range(steps):
            self.set_gradients()
            # Paddle warns of half parameters without master weights.
            with warnings.catch_warnings(), paddle.utils.unique_name.guard():
                warnings.simplefilter("ignore")
                self.optimizer.step()
            if isinstance(self.optimizer._learning_rate, paddle.optimizer.lr.LRScheduler):
                self.optimizer._learning_rate.step()
        return self

    def values(self):
        return [read(x) for x in self.parameters]
