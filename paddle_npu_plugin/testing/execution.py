"""Run one call of a Paddle API on a device, eagerly or in the static executor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import paddle

from paddle_npu_plugin.testing.values import Array

Results = list[Array | None]


@contextmanager
def on_device(device: str) -> Iterator[None]:
    previous = paddle.get_device()
    paddle.set_device(device)
    try:
        yield
    finally:
        paddle.set_device(previous)


def substitute(value: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    """`value` with each `kind` in it, however deep in lists, tuples and dicts, converted."""
    if isinstance(value, kind):
        return convert(value)
    if isinstance(value, dict):
        return {key: substitute(item, kind, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        rebuild = getattr(value, "_make", type(value))  # A named tuple has _make.
        return rebuild(substitute(item, kind, convert) for item in value)
    return value


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return flatten(list(value.values()))
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flatten(item)]
    return [] if value is None else [value]


def fetch(tensor: paddle.Tensor | None) -> Array | None:
    if tensor is None or not (tensor._is_initialized() or 0 in tensor.shape):
        return None
    return Array.of(np.array(tensor.numpy()))


def as_view(array: Array) -> paddle.Tensor:
    """The same values, with an offset and with the axes reversed in memory."""
    padded = Array(np.stack([np.zeros_like(array.values.T), array.values.T], -1), array.dtype)
    view = padded.tensor()[..., 1]
    return view.transpose(list(range(view.ndim))[::-1]) if view.ndim > 1 else view


@dataclass(frozen=True)
class Invocation:
    """`api(*args, **kwargs)`, where each Array becomes a tensor."""

    api: Callable[..., Any]
    args: Sequence[Any]
    kwargs: dict[str, Any] = field(default_factory=dict)
    # Which of the arrays get gradients; by default every floating or complex one.
    differentiated: Sequence[Array] | None = None
    # Which results the gradients start from, and with what; by default all, with random values.
    heads: Sequence[int] | None = None
    head_gradients: Sequence[Array] | None = None
    widen: bool = False

    def widened(self) -> Invocation:
        """With half types as float32: the reference for a kernel that the CPU lacks or rounds."""
        return replace(self, widen=True)

    def seed(self, order: int, index: int, like: Any) -> Array:
        """The gradient of a result. Its values are exact in every dtype."""
        if self.head_gradients is not None and order == 0:
            given = self.head_gradients[index]
            return given.widened() if self.widen else given
        dtype = str(like.dtype).rpartition(".")[2].lower()
        parts = np.random.default_rng([order, index]).integers(-32, 33, [2, *like.shape]) / 32
        return Array.of(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)

    def _call(self, make: Callable[[Array], Any], gradients: bool) -> tuple[list[Any], list[Any]]:
        leaves = []

        def leaf(array: Array) -> Any:
            tensor = make(array.widened() if self.widen else array)
            chosen = self.differentiated is None or any(x is array for x in self.differentiated)
            tensor.stop_gradient = not (gradients and array.is_inexact and chosen)
            if not tensor.stop_gradient:
                leaves.append(tensor)
            return tensor

        args, kwargs = substitute((list(self.args), self.kwargs), Array, leaf)
        return flatten(self.api(*args, **kwargs)), leaves

    def _heads(self, results: list[Any], order: int) -> list[Any]:
        if self.heads is not None and order == 0:
            return [results[index] for index in self.heads]
        live = (x for x in results if x is not None and not x.stop_gradient)
        return [
            x for x in live if any(kind in str(x.dtype).lower() for kind in ("float", "complex"))
        ]

    def eager(self, device: str, order: int = 0, *, views: bool = False) -> list[Results]:
        """The results, then the gradients of each order up to `order`."""
        with on_device(device):
            results, leaves = self._call(as_view if views else Array.tensor, order > 0)
            found = [list(map(fetch, results))]
            for step in range(order):
                results = [x if y else None for x, y in zip(results, found[-1], strict=True)]
                heads = self._heads(results, step)
                if not heads or not leaves:
                    break
                seeds = [self.seed(step, index, head).tensor() for index, head in enumerate(heads)]
                deeper = step + 1 < order
                for seed in seeds:
                    seed.stop_gradient = not deeper
                results = paddle.grad(heads, leaves, seeds, True, deeper, allow_unused=True)
                found.append(list(map(fetch, results)))
                leaves = leaves + seeds
            return found

    def static(self, device: str, order: int = 0) -> list[Results]:
        """As `eager`, up to the first order."""
        feed: dict[str, Any] = {}

        def placeholder(array: Array, shape: Sequence[int] | None = None) -> Any:
            name = f"x{len(feed)}"
            feed[name] = array.stored()
            return paddle.static.data(name, list(shape or array.values.shape), array.dtype)

        program, startup = paddle.static.Program(), paddle.static.Program()
        shapes = self.eager(device)[0] if order else []
        with on_device(device):
            executor = paddle.static.Executor(paddle.framework._current_expected_place())
            paddle.enable_static()
            try:
                with paddle.static.program_guard(program, startup):
                    results, leaves = self._call(placeholder, order > 0)
                    groups = [results]
                    if order and leaves and (heads := self._heads(results, 0)):
                        known = {id(x): y for x, y in zip(results, shapes, strict=True)}
                        # Paddle 3.2 wants a seed declared with its head's unknown extents.
                        seeds = [
                            placeholder(self.seed(0, i, _Like(known[id(head)])), head.shape)
                            for i, head in enumerate(heads)
                        ]
                        groups.append(paddle.static.gradients(heads, leaves, seeds))
                executor.run(startup)
                values = iter(executor.run(program, feed, flatten(groups)))
            finally:
                paddle.disable_static()
        return [[None if x is None else Array.of(next(values)) for x in group] for group in groups]


class _Like:
    """A static value's shape may be unknown until it runs, so its seed follows the eager result."""

    def __init__(self, array: Array | None) -> None:
        assert array is not None
        self.shape, self.dtype = array.values.shape, array.dtype
