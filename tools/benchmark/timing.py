"""Measures a suite on each back end: in a process of its own, on one thread, in CPU time."""

import gc
import importlib
import multiprocessing
import os
import re
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from tools.benchmark.workload import Framework, Run, UnsupportedError

BACKENDS = ("npu", "cpu", "torch")
ENVIRONMENT = {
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
LEAST_BATCHES = 3

# Seconds per run, by group, workload and back end.
Results = dict[str, dict[str, dict[str, float]]]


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


def measure(backend: str, suite: str, match: str, budget: float) -> dict[tuple[str, str], float]:
    framework, found = Framework(backend), {}
    gc.disable()
    for workload in importlib.import_module(f"tools.benchmark.suites.{suite}").WORKLOADS:
        if not re.search(match, f"{workload.group}/{workload.name}"):
            continue
        try:
            run = workload.prepare(framework)
        except UnsupportedError:
            continue
        found[workload.group, workload.name] = best_seconds(run, framework, budget)
        gc.collect(0)
    return found


def compare(suite: str, match: str, budget: float) -> Results:
    os.environ.update(ENVIRONMENT)
    results: Results = defaultdict(lambda: defaultdict(dict))
    for backend in BACKENDS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            measured = pool.submit(measure, backend, suite, match, budget).result()
        for (group, name), seconds in measured.items():
            results[group][name][backend] = seconds
    return results
