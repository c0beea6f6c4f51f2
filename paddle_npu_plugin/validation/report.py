"""The settings and the result of validating one model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_npu_plugin.tracing import Trace

# The largest relative error that passes without a closer look, and the rounding of each type.
TOLERANCE = {"float32": 1e-3, "float16": 1e-2, "bfloat16": 5e-2}
ROUNDING = {"float32": 2**-21, "float16": 2**-10, "bfloat16": 2**-7}
# How many times further than the CPU's own scatter npu may be, in a model that amplifies rounding.
SCATTER_FACTOR = 10


@dataclass(frozen=True)
class Settings:
    steps: int = 3
    amp: str | None = None  # O1 or O2.
    amp_dtype: str = "float16"

    @property
    def dtype(self) -> str:
        return self.amp_dtype if self.amp else "float32"


@dataclass
class Report:
    model: str
    status: str = "ok"  # Or "differs", or "error".
    note: str = ""
    # Relative to the CPU's, for "output", "gradient" and "loss".
    errors: dict[str, float] = field(default_factory=dict)
    first_different_layer: str | None = None
    # Launches, synchronisations and times are those of the last step.
    launches: int = 0
    syncs: int = 0
    fallbacks: list[str] = field(default_factory=list)
    peak_memory_bytes: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    losses: dict[str, list[float]] = field(default_factory=dict)


@dataclass
class Run:
    """What one device made of a model."""

    values: dict[str, list[NDArray[Any]]] = field(default_factory=dict)
    last_step: Trace = field(default_factory=Trace)
    seconds: float = 0.0

    def errors(self, reference: "Run") -> dict[str, float]:
        return {name: distance(self.values[name], x) for name, x in reference.values.items()}


def distance(got: Sequence[NDArray[Any]], want: Sequence[NDArray[Any]]) -> float:
    """The Euclidean distance over all the arrays, relative to the size of `want`.

    It is infinite where shapes differ, or values that are not finite do.
    """
    if [x.shape for x in got] != [x.shape for x in want]:
        return np.inf
    apart = size = 0.0
    for ours, theirs in zip(got, want, strict=True):
        finite = np.isfinite(ours) & np.isfinite(theirs)
        if not finite.all():
            if not np.array_equal(ours[~finite], theirs[~finite], equal_nan=True):
                return np.inf
            ours, theirs = ours[finite], theirs[finite]
        apart += float(np.square(np.subtract(ours, theirs, dtype=np.float64)).sum())
        size += float(np.square(theirs, dtype=np.float64).sum())
    return float(np.sqrt(apart / (size or 1.0)))
