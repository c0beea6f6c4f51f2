"""Forward plus backward of the core ops."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.benchmark.workload import Framework, Run, Workload

Function = Callable[[Any], Any]
ANY, UNIT, POSITIVE = (-3.0, 3.0), (0.05, 0.95), (1.1, 4.0)
# Ops that have one name and no attributes in both frameworks, with the range of their inputs.
MATHEMATICAL = {
    **dict.fromkeys(
        ["sin", "cos", "tan", "atan", "sinh", "cosh", "asinh", "tanh", "exp", "expm1", "square"],
        ANY,
    ),
    **dict.fromkeys(["neg", "round", "ceil", "floor"], ANY),
    **dict.fromkeys(["asin", "acos", "atanh", "logit"], UNIT),
    **dict.fromkeys(
        ["acosh", "reciprocal", "sqrt", "rsqrt", "log", "log2", "log10", "log1p"], POSITIVE
    ),
}
FUNCTIONAL = [
    "hardtanh",
    "leaky_relu",
    "hardshrink",
    "softshrink",
    "tanhshrink",
    "elu",
    "celu",
    "silu",
    "mish",
    "softplus",
    "softsign",
    "sigmoid",
    "hardsigmoid",
    "relu",
    "relu6",
    "hardswish",
]
# The others, for Paddle and for PyTorch, given the framework's nn.functional.
SPELLED_OUT: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    "thresholded_relu": (lambda f, x: f.thresholded_relu(x), lambda f, x: f.threshold(x, 1, 0)),
    "swish": (lambda f, x: f.swish(x), lambda f, x: f.silu(x)),
    "stanh": (lambda f, x: x.stanh(), lambda f, x: 1.7159 * (0.67 * x).tanh()),
    "logsigmoid": (lambda f, x: f.log_sigmoid(x), lambda f, x: f.logsigmoid(x)),
    "pow": (lambda f, x: x**2.5, lambda f, x: x**2.5),
    "scale": (lambda f, x: x.scale(2.5, 1), lambda f, x: x * 2.5 + 1),
    "log_softmax": (lambda f, x: f.log_softmax(x, -1), lambda f, x: f.log_softmax(x, -1)),
    "pad": (lambda f, x: f.pad(x, [2, 2, 2, 2]), lambda f, x: f.pad(x, [2, 2, 2, 2])),
}
RANGES = MATHEMATICAL | dict.fromkeys([*FUNCTIONAL, *SPELLED_OUT], ANY) | {"pow": POSITIVE}


@dataclass(frozen=True)
class Input:
    shape: tuple[int, int]
    dtype: str = "float32"
    view: Function = lambda x: x
    backward: bool = True


INPUTS = {
    "float32 1024x1024": Input((1024, 1024)),
    "float32 8x8": Input((8, 8)),
    "float32 8x8, forward only": Input((8, 8), backward=False),
    "float16 1024x1024": Input((1024, 1024), "float16"),
    "bfloat16 1024x1024": Input((1024, 1024), "bfloat16"),
    "float32 transposed": Input((1024, 1024), view=lambda x: x.t()),
    "float32 every other column": Input((1024, 2048), view=lambda x: x[:, ::2]),
}


@cache
def uniform(shape: tuple[int, int], low: float, high: float) -> NDArray[np.float32]:
    return np.random.default_rng(0).uniform(low, high, shape).astype(np.float32)


def find(name: str, framework: Framework) -> Function:
    if name in SPELLED_OUT:
        return partial(SPELLED_OUT[name][framework.is_torch], framework.functional)
    function: Function = getattr(
        framework.functional if name in FUNCTIONAL else framework.api, name
    )
    return function


def prepare(name: str, source: Input, framework: Framework) -> Run:
    x = framework.tensor(
        uniform(source.shape, *RANGES[name]), source.dtype, gradient=source.backward
    )
    if not source.backward:
        return partial(find(name, framework), x)
    return framework.forward_and_backward(find(name, framework), source.view(x))


WORKLOADS = [
    Workload(group, name, partial(prepare, name, source))
    for group, source in INPUTS.items()
    for name in RANGES
]
