"""Times the plugin's work on the host, with an emulator that computes nothing."""

import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

from rich.console import Console

from tools.benchmark import report, timing
from tools.benchmark.workload import Framework

CALLS = 500
IMPORTS_PER_ROUND = 5
# On the CPU, one element makes the arithmetic negligible too.
SHAPES = {"npu": [8, 8], "cpu": [1, 1]}


def operations(framework: Framework) -> dict[str, Callable[[Any], object]]:
    paddle, functional = framework.api, framework.functional
    return {
        "relu": functional.relu,
        "add": lambda x: paddle.add(x, x),
        "scale": lambda x: paddle.scale(x, 2.0, 1.0),
        "matmul": lambda x: paddle.matmul(x, x),
        "softmax": functional.softmax,
        "hardswish": functional.hardswish,
    }


def call_seconds(operation: Callable[[Any], object], budget: float) -> dict[str, float]:
    """The fastest batch on each device. They take turns, so that noise falls on both alike."""
    samples: dict[str, list[float]] = {device: [] for device in SHAPES}
    while sum(samples["npu"]) * CALLS <= budget:
        for device, shape in SHAPES.items():
            x = Framework(device).api.ones(shape, "float32")
            start = time.thread_time()
            for _ in range(CALLS):
                operation(x)
            samples[device].append((time.thread_time() - start) / CALLS)
    return {device: min(seconds) for device, seconds in samples.items()}


def import_seconds(imports: int) -> dict[str, float]:
    """The least CPU time of importing Paddle, with the plugin and without."""

    def once(**variables: str) -> float:
        code = "import paddle, time; print(time.process_time())"
        return float(
            subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables)
        )

    with tempfile.TemporaryDirectory() as no_plugins:
        pairs = [(once(), once(CUSTOM_DEVICE_ROOT=no_plugins)) for _ in range(imports)]
    return dict(zip(SHAPES, map(min, zip(*pairs, strict=True)), strict=True))


def main(options: Namespace) -> object:
    os.environ.update(timing.ENVIRONMENT, PADDLE_NPU_EMULATOR_MODE="dry")
    gc.disable()
    results = {
        name: call_seconds(operation, 5 * options.seconds * options.rounds)
        for name, operation in operations(Framework("npu")).items()
        if re.search(options.match, name)
    }
    console = Console()
    if results:
        calls = report.table("Eager call", "npu 8x8 µs", "CPU 1x1 µs", "Ratio")
        ratios = {name: row["npu"] / row["cpu"] for name, row in results.items()}
        for name, row in results.items():
            calls.add_row(name, *(f"{row[x] * 1e6:.2f}" for x in SHAPES), f"{ratios[name]:.2f}x")
        calls.add_row("Geometric mean", "", "", f"{geometric_mean(ratios.values()):.2f}x")
        console.print(calls)
    if re.search(options.match, "import"):
        row = results["import"] = import_seconds(IMPORTS_PER_ROUND * options.rounds)
        added = row["npu"] - row["cpu"]
        console.print(f"The plugin adds {added * 1e3:.0f} ms to an import of {row['cpu']:.2f} s.")
    return results
