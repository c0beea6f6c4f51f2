"""Measures a suite on each back end: in a process of its own, on one thread, in CPU time."""

import gc
import importlib
import multiprocessing
import os
import re
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import product

from tools.benchmark.workload import Framework, Run, UnsupportedError, Workload

BACKENDS = ("npu", "cpu", "torch")
ENVIRONMENT = {
    "GLOG_minloglevel": "2",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PADDLE_NPU_BACKEND": "emulator",
    "PADDLE_NPU_EMULATOR_MODE": "fast",
    "PADDLE_NPU_EMULATOR_THREADS": "1",
    # Work that fell back would time Paddle's CPU under the emulator's name.
    "PADDLE_NPU_FALLBACK": "error",
    # Otherwise glibc may unmap each large result, and the CPU back ends time page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
}
# Batches last about this long, so that the clock's own cost does not count.
BATCH_SECONDS = 1e-3
LEAST_BATCHES = 2

# Seconds per run, by group, workload and back end.
Results = dict[str, dict[str, dict[str, float]]]
load_framework = cache(Framework)


def best_seconds(run: Run, framework: Framework, budget: float) -> float:
    """The time of one run in the fastest batch, after a run to warm up."""

    def batch(runs: int) -> float:
        start = time.process_time()
        for _ in range(runs):
            run()
        framework.synchronize()
        return (time.process_time() - start) / runs

    runs = max(1, int(BATCH_SECONDS / max(batch(1), 1e-6)))
    samples: list[float] = []
    while len(samples) < LEAST_BATCHES or sum(samples) * runs < budget:
        samples.append(batch(runs))
    return min(samples)


def workloads(suite: str) -> list[Workload]:
    found: list[Workload] = importlib.import_module(f"tools.benchmark.suites.{suite}").WORKLOADS
    return found


def measure(backend: str, suite: str, index: int, budget: float) -> float | None:
    framework = load_framework(backend)
    try:
        run = workloads(suite)[index].prepare(framework)
    except UnsupportedError:
        return None
    gc.disable()
    try:
        return best_seconds(run, framework, budget)
    finally:
        gc.enable()


def compare(suite: str, match: str, budget: float, rounds: int) -> Results:
    """The back ends take turns at each workload, so that a busy spell slows them all alike."""
    os.environ.update(ENVIRONMENT)
    results: Results = defaultdict(lambda: defaultdict(dict))
    chosen = [
        x for x in enumerate(workloads(suite)) if re.search(match, f"{x[1].group}/{x[1].name}")
    ]
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        pools = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in BACKENDS}
        for (index, workload), backend in product(chosen * rounds, BACKENDS):
            seconds = (
                pools[backend].submit(measure, backend, suite, index, budget / rounds).result()
            )
            row = results[workload.group][workload.name]
            if seconds is not None:
                row[backend] = min(seconds, row.get(backend, seconds))
    return results
