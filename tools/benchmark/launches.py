"""Counts what a training step asks of the device. Unlike times, counts carry over to a card."""

from __future__ import annotations

import os
import re
import warnings
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING

from rich.console import Console

from tools.benchmark import report, timing

if TYPE_CHECKING:
    from paddle_npu_plugin.tracing import Trace

# The launches and copies of paddle-custom-npu (February 2025, default flags, Paddle 3.0.0) on the
# same steps, built against a CANN that only counts calls. Its memsets were not counted.
OFFICIAL = {
    "lenet": 125,
    "resnet18": 595,
    "resnet50": 1508,
    "mobilenet_v3_small": 1390,
    "transformer": 651,
}


def steady_step(name: str) -> Trace:
    """The trace of a step after the first, which also makes the optimiser's state."""
    # Importing Paddle starts the plugin, so it waits until the environment is set.
    from paddle_npu_plugin import trace
    from tools.benchmark.steps import STEPS

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "When training, we now always track")
        step = STEPS[name]()
        step()
        with trace() as seen:
            step()
    return seen


def main(options: Namespace) -> object:
    os.environ.update(timing.ENVIRONMENT, PADDLE_NPU_EMULATOR_MODE="dry")
    traces = {name: steady_step(name) for name in OFFICIAL if re.search(options.match, name)}
    console = Console(width=100)
    summary = report.table("Step", "Launches", "Copies", "Syncs", "Operations", "Official", "Fewer")
    for name, seen in traces.items():
        launches, total = len(seen.launches), seen.device_operations
        counts = (launches, total - launches, seen.syncs, total, OFFICIAL[name])
        summary.add_row(name, *map(str, counts), f"{OFFICIAL[name] / total:.2f}x")
        if options.details:
            detail = report.table(name, "Launches")
            for operator, count in Counter(seen.launches).most_common():
                detail.add_row(operator, str(count))
            console.print(detail)
    console.print(summary)
    return {name: seen.device_operations for name, seen in traces.items()}
