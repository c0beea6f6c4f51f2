"""Train one model for a few steps on a device, from given weights."""

import time
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any
from unittest import mock

import numpy as np
import paddle
from numpy.typing import NDArray

from paddle_npu_plugin.testing.execution import on_device
from paddle_npu_plugin.testing.values import Array, to_numpy
from paddle_npu_plugin.tracing import trace
from paddle_npu_plugin.validation.report import Run, Settings, distance
from paddle_npu_plugin.zoo.model import Model, floating_outputs

LEARNING_RATE = 1e-2
LOSS_SCALES = (2.0**7, 2.0**2, 2.0**-3, 2.0**-8)


def state_of(layer: paddle.nn.Layer) -> dict[str, paddle.Tensor]:
    named = chain(layer.named_parameters(), layer.named_buffers())
    return {name: tensor for name, tensor in named if tensor._is_initialized()}


def autocast(settings: Settings) -> AbstractContextManager[None]:
    context: AbstractContextManager[None] = paddle.amp.auto_cast(
        bool(settings.amp), level=settings.amp or "O1", dtype=settings.amp_dtype
    )
    return context


class Subject:
    """A model with fixed weights and no randomness, since the devices' generators differ."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.training = True
        with on_device("cpu"):
            paddle.seed(0)
            layer = self._quieten(model.make())
            self.weights = {name: np.array(x.numpy()) for name, x in state_of(layer).items()}
            with paddle.no_grad():
                first, second = (self.values(layer(*self.inputs())) for _ in range(2))
        self.training = distance(first, second) < 1e-5

    def _quieten(self, layer: paddle.nn.Layer) -> paddle.nn.Layer:
        layer.train() if self.training else layer.eval()
        for part in layer.sublayers(include_self=True):
            if "drop" in type(part).__name__.lower() and not part.parameters():
                part.eval()
            if isinstance(getattr(part, "dropout", None), float):
                part.dropout = 0.0
        return layer

    @staticmethod
    def values(outputs: Any) -> list[NDArray[Any]]:
        return [to_numpy(x) for x in floating_outputs(outputs)]

    def inputs(self) -> list[paddle.Tensor]:
        return [paddle.to_tensor(x) for x in self.model.inputs]

    def build(self, settings: Settings, noise: float = 0.0) -> paddle.nn.Layer:
        """On the current device. `noise` moves each weight by up to that fraction."""
        layer = self._quieten(self.model.make())
        rng = np.random.default_rng(0)
        for name, tensor in state_of(layer).items():
            weight = self.weights[name]
            if noise and weight.dtype.kind == "f":
                weight = (weight * rng.uniform(1 - noise, 1 + noise, weight.shape)).astype(
                    weight.dtype
                )
            tensor.set_value(weight)
        if settings.amp == "O2":
            layer = paddle.amp.decorate(layer, level="O2", dtype=settings.amp_dtype)
        return layer

    def train(self, device: str, settings: Settings, noise: float = 0.0) -> Run:
        """The first step's outputs and gradients, and every step's loss.

        In float16 it starts again with a lower loss scale while gradients overflow, since
        `GradScaler` would skip steps that the CPU takes.
        """
        for scale in LOSS_SCALES if settings.dtype == "float16" else (1.0,):
            run, skipped = self._train(device, settings, noise, scale)
            if not skipped:
                break
        return run

    def _train(
        self, device: str, settings: Settings, noise: float, scale: float
    ) -> tuple[Run, bool]:
        # Otherwise Paddle squares float16 norms in float16, and clips a steep gradient to nothing.
        wide_norms = mock.patch("paddle.nn.clip._clip_by_global_norm_using_mp_type_flag", True)
        with on_device(device), wide_norms:
            layer, inputs, run = self.build(settings, noise), self.inputs(), Run()
            weights = [x for x in layer.parameters() if not x.stop_gradient]
            if not weights or not settings.steps:
                return self._infer(layer, inputs, settings), False
            clip = paddle.nn.ClipGradByGlobalNorm(1.0)
            optimizer = paddle.optimizer.Momentum(
                LEARNING_RATE, parameters=weights, grad_clip=clip, multi_precision=True
            )
            optimizer.set_state_dict({"master_weights": self._master_weights(layer)})
            scaler = paddle.amp.GradScaler(scale != 1, scale)
            losses = []
            for step in range(settings.steps + 1):
                start = time.perf_counter()
                with trace() as run.last_step:
                    with autocast(settings):
                        outputs = layer(*inputs)
                    losses.append(self.model.loss(outputs))
                    scaler.scale(losses[-1]).backward()
                    if step == 0:
                        run.values["output"] = self.values(outputs)
                        run.values["gradient"] = [gradient_of(x) / scale for x in weights]
                    scaler.step(optimizer)
                    scaler.update()
                    optimizer.clear_grad()
                losses[-1] = to_numpy(losses[-1])
                run.seconds = time.perf_counter() - start
            run.values["loss"] = losses
            return run, scaler.is_enable() and scaler.state_dict()["scale"].item() < scale

    def _master_weights(self, layer: paddle.nn.Layer) -> dict[str, paddle.Tensor]:
        """The unrounded weights. Paddle would copy the rounded ones, which no small step moves."""
        return {
            x.name: paddle.to_tensor(self.weights[name], "float32")
            for name, x in state_of(layer).items()
            if x.dtype in (paddle.float16, paddle.bfloat16) and not x.stop_gradient
        }

    def _infer(
        self, layer: paddle.nn.Layer, inputs: list[paddle.Tensor], settings: Settings
    ) -> Run:
        run, start = Run(), time.perf_counter()
        with trace() as run.last_step, paddle.no_grad(), autocast(settings):
            outputs = layer(*inputs)
        run.values["output"] = self.values(outputs)
        run.seconds = time.perf_counter() - start
        return run


def gradient_of(x: paddle.Tensor) -> NDArray[Any]:
    if x.grad is None:
        return np.zeros(x.shape, np.float32)
    return Array.of(x.grad.numpy()).values
