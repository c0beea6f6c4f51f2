"""Find the first layer that computes something else on npu when given the CPU's own input."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
import paddle

from paddle_npu_plugin.testing.execution import on_device, substitute
from paddle_npu_plugin.testing.values import Array, to_numpy
from paddle_npu_plugin.validation.report import (
    ROUNDING,
    SCATTER_FACTOR,
    TOLERANCE,
    Settings,
    distance,
)
from paddle_npu_plugin.validation.training import Subject, autocast
from paddle_npu_plugin.zoo.model import floating_outputs


@dataclass(frozen=True)
class Visit:
    name: str
    arguments: Any  # Positional and keyword, with an Array for each tensor.
    is_leaf: bool


def record_visits(subject: Subject, layer: paddle.nn.Layer) -> list[Visit]:
    """In the order in which layers return, so that each comes after those inside it."""
    visits: list[Visit] = []

    def recorder(name: str, part: paddle.nn.Layer) -> Callable[..., Any]:
        forward = part.forward

        def recording(*args: Any, **kwargs: Any) -> Any:
            given = substitute((args, kwargs), paddle.Tensor, lambda x: Array.of(x.numpy()))
            outputs = forward(*args, **kwargs)
            visits.append(Visit(name, given, not part.sublayers()))
            return outputs

        return recording

    # Undone afterwards: builds may share a layer, such as one that is a default argument.
    with ExitStack() as patches, paddle.no_grad():
        for name, part in layer.named_sublayers(include_self=True):
            patches.enter_context(mock.patch.object(part, "forward", recorder(name, part)))
        layer(*subject.inputs())
    return visits


def replay(part: paddle.nn.Layer, visit: Visit, settings: Settings) -> dict[str, list[Any]]:
    """A layer's outputs and, if it holds no other layer, its gradients."""
    leaves = [x for x in part.parameters() if not x.stop_gradient]

    def leaf(array: Array) -> paddle.Tensor:
        tensor = array.tensor()
        if array.is_inexact:
            tensor.stop_gradient = False
            leaves.append(tensor)
        return tensor.clone()  # The layer may work in place.

    args, kwargs = substitute(visit.arguments, Array, leaf)
    with autocast(settings):
        outputs = floating_outputs(part(*args, **kwargs))
    found = {"output": [to_numpy(x) for x in outputs]}
    heads = [x for x in outputs if not x.stop_gradient]
    # Rounding to a half type moves inputs across kinks, which changes a gradient outright.
    if visit.is_leaf and heads and not settings.amp:
        rng = np.random.default_rng(0)
        seeds = [paddle.to_tensor(rng.standard_normal(x.shape), x.dtype) for x in heads]
        gradients = paddle.grad(heads, leaves, seeds, allow_unused=True)
        found["gradient"] = [to_numpy(x) for x in gradients if x is not None]
    return found


def first_different_layer(subject: Subject, settings: Settings) -> tuple[str, str] | None:
    """The layer's name and what differs.

    Errors grow along a chain, so a layer that holds others must also be well beyond what rounding
    its weights does to the CPU's own result.
    """

    @cache
    def parts(device: str, mode: Settings, noise: float) -> dict[str, paddle.nn.Layer]:
        return dict(subject.build(mode, noise).named_sublayers(include_self=True))

    def run(visit: Visit, device: str, noise: float = 0.0) -> dict[str, list[Any]]:
        mode = settings if device == "npu" else Settings()
        with on_device(device):
            return replay(parts(device, mode, noise)[visit.name], visit, mode)

    with on_device("cpu"):
        visits = record_visits(subject, subject.build(Settings()))
    for visit in visits:
        want = run(visit, "cpu")
        for kind, got in run(visit, "npu").items():
            error = distance(got, want[kind])
            if error <= TOLERANCE[settings.dtype]:
                continue
            if not visit.is_leaf:
                moved = run(visit, "cpu", ROUNDING[settings.dtype])
                if error <= SCATTER_FACTOR * distance(moved[kind], want[kind]):
                    continue
            label = type(parts("cpu", Settings(), 0.0)[visit.name]).__name__
            name = f"{visit.name} ({label})" if visit.name else label
            return name, f"its {kind} is off by {error:.1e}"
    return None
