"""Times training steps, each in a fresh process so that its peak memory is its own."""

import re
import resource
from argparse import Namespace
from operator import itemgetter

from rich.console import Console

from tools.benchmark import report, timing
from tools.benchmark.models import MODELS, Layers
from tools.benchmark.workload import Framework

BATCH, GROWTH = 6, 10
ONE, TWO, GROWN = "one thread", "two threads", "ten times the batch"
PEAK, ADDED = "peak bytes", "peak bytes beyond the imports"
# The threads, batch and back ends of each setting.
SETTINGS = {
    ONE: (1, BATCH, timing.BACKENDS),
    TWO: (2, BATCH, timing.BACKENDS),
    GROWN: (1, GROWTH * BATCH, ("npu",)),
}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(backend: str, threads: int, model: str, batch: int, budget: float) -> dict[str, float]:
    framework = Framework(backend, threads)
    imported = peak_bytes()
    seconds = timing.best_seconds(MODELS[model](Layers(framework), batch), framework, budget)
    return {"seconds": seconds, PEAK: peak_bytes(), ADDED: peak_bytes() - imported}


def main(options: Namespace) -> object:
    times = report.table("Training step", "npu ms", "Paddle CPU ms", "PyTorch ms", *report.RATIOS)
    scaling = report.table(
        "On npu", "Two threads", "Peak MB", "of the CPU's", "Time at 10x", "Memory at 10x"
    )
    results: dict[str, dict[str, dict[str, dict[str, float]]]] = {}
    for model in filter(re.compile(options.match).search, MODELS):
        found = results[model] = {setting: {} for setting in SETTINGS}
        for setting in list(SETTINGS) * options.rounds:
            threads, batch, backends = SETTINGS[setting]
            for backend in backends:
                with timing.process(threads) as process:
                    arguments = backend, threads, model, batch, 25 * options.seconds
                    figures = process.submit(measure, *arguments).result()
                best = found[setting].get(backend, figures)
                found[setting][backend] = min(best, figures, key=itemgetter("seconds"))
        for setting in (ONE, TWO):
            row = {backend: figures["seconds"] for backend, figures in found[setting].items()}
            milliseconds = (f"{seconds * 1e3:,.0f}" for seconds in row.values())
            times.add_row(f"{model}, {setting}", *milliseconds, *report.speedups([row]))
        one, two, grown = (found[setting]["npu"] for setting in SETTINGS)
        scaling.add_row(
            model,
            f"{one['seconds'] / two['seconds']:.2f}x",
            f"{one[PEAK] / 2**20:,.0f}",
            f"{one[PEAK] / found[ONE]['cpu'][PEAK]:.2f}x",
            *(f"{grown[x] / one[x]:.1f}x" for x in ("seconds", ADDED)),
        )
    Console(width=report.WIDTH).print(times, scaling)
    return results
