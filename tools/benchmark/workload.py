"""What a suite is made of. A framework is imported only by the process that measures it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Run = Callable[[], object]


class Framework:
    """Paddle on "npu" or "cpu", or "torch", behind the few calls in which they differ."""

    def __init__(self, backend: str, threads: int = 1) -> None:
        self.backend, self.threads, self.is_torch = backend, threads, backend == "torch"
        self.api: Any = importlib.import_module("torch" if self.is_torch else "paddle")
        self.functional: Any = self.api.nn.functional
        if self.is_torch:
            self.api.set_num_threads(threads)
        else:
            self.api.set_device(backend)
            self.api.base.core.set_num_threads(threads)

    def tensor(self, values: NDArray[Any], dtype: str, *, gradient: bool = False) -> Any:
        if self.is_torch:
            return self.api.tensor(values, dtype=getattr(self.api, dtype), requires_grad=gradient)
        tensor = self.api.to_tensor(values).astype(dtype)
        tensor.stop_gradient = not gradient
        return tensor

    def forward_and_backward(self, function: Callable[..., Any], *inputs: Any) -> Run:
        """Gradients go to the inputs that ask for them, if the result has any."""
        leaves, result = list(filter(self.has_gradient, inputs)), function(*inputs)
        if not self.has_gradient(result) or not result.is_floating_point():
            return lambda: function(*inputs)
        seed = self.api.ones(result.shape, dtype=result.dtype)
        grad = self.api.autograd.grad if self.is_torch else self.api.grad
        return lambda: grad(function(*inputs), leaves, seed)

    def has_gradient(self, x: Any) -> bool:
        return bool(x.requires_grad if self.is_torch else not x.stop_gradient)

    def synchronize(self) -> None:
        if self.backend == "npu":
            self.api.device.synchronize()


@dataclass(frozen=True)
class Workload:
    """`prepare` makes the inputs, and returns what is timed. A group shares a geometric mean."""

    group: str
    name: str
    prepare: Callable[[Framework], Run]
    threads: int = 1
