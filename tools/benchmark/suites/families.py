"""Every kernel family, in each way of running it."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tools.benchmark import graphs
from tools.benchmark.operations import FAMILIES, WITHOUT_GRADIENT, Function, Size, inputs
from tools.benchmark.workload import Framework, Run, Workload

LARGE, SMALL = Size(900, 1100, (6, 48, 46, 54)), Size(6, 20, (1, 4, 7, 9))


def forward(_: Framework, function: Function, *tensors: Any) -> Run:
    return partial(function, *tensors)


@dataclass(frozen=True)
class Way:
    # PyTorch runs eagerly where Paddle runs a graph.
    runner: Callable[..., Run] = Framework.forward_and_backward
    size: Size = LARGE
    dtype: str = "float32"
    transposed: bool = False
    threads: int = 1


WAYS = {
    "eager, with gradients": Way(),
    "eager, all threads": Way(threads=len(os.sched_getaffinity(0))),
    "eager, transposed": Way(transposed=True),
    "eager, float16": Way(forward, dtype="float16"),
    "eager, bfloat16": Way(dtype="bfloat16"),
    "eager, small": Way(forward, SMALL),
    "static executor": Way(graphs.executor),
    "Paddle Inference": Way(graphs.predictor),
}


def tensor(name: str, way: Way, framework: Framework) -> Any:
    values = inputs(way.size)[name]
    floating = values.dtype.kind == "f"
    trains = way.runner is Framework.forward_and_backward and name not in WITHOUT_GRADIENT
    dtype = way.dtype if floating else values.dtype.name
    if not framework.is_torch and name in ("mean", "variance", "gain", "bias"):
        dtype = "float32"  # Paddle keeps a channel's statistics wide.
    make = partial(framework.tensor, dtype=dtype, gradient=floating and trains)
    if way.transposed and values.ndim > 1:
        return make(values.swapaxes(-1, -2).copy()).mT
    return make(values)


def prepare(op: Function | tuple[Function, Function], way: Way, framework: Framework) -> Run:
    function = op[framework.is_torch] if isinstance(op, tuple) else op
    names = inspect.signature(function).parameters
    modules = {"m": framework.api, "f": framework.functional}
    bound = partial(function, *(module for name, module in modules.items() if name in names))
    tensors = [tensor(name, way, framework) for name in names if name not in modules]
    is_graph = way.runner in (graphs.executor, graphs.predictor)
    return (forward if is_graph and framework.is_torch else way.runner)(framework, bound, *tensors)


WORKLOADS = [
    Workload(group, f"{family}/{name}", partial(prepare, op, way), way.threads)
    for group, way in WAYS.items()
    for family, ops in FAMILIES.items()
    for name, op in ops.items()
    if (way.runner, name) != (graphs.predictor, "dropout")  # Inference removes it.
    # Paddle has no complex half type.
    if family not in ("complex", "fourier") or way.dtype == "float32"
]
