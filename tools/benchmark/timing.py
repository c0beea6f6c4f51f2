"""Measures a suite on each back end: in a process of its own.

One thread is timed in CPU time, which other programs disturb least, and several by the clock.
"""

import gc
import importlib
import multiprocessing
import os
import re
import time
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import product

from tools.benchmark.workload import Framework, Run, Workload

BACKENDS = ("npu", "cpu", "torch")
ENVIRONMENT = {
    "GLOG_minloglevel": "2",
    # Threads that spun for longer would slow the back end whose turn is next.
    "KMP_BLOCKTIME": "2",
    "OMP_NUM_THREADS": "1",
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
WARM_HEAP_BYTES = 2**28

LAUNCHES = "launches"
# Seconds per run by back end, and the launches of a run on npu.
Row = dict[str, float]
# By group and workload.
Results = dict[str, dict[str, Row]]


@cache
def load_framework(backend: str, threads: int) -> Framework:
    framework = Framework(backend, threads)
    # The heap keeps these pages, so that no workload pays for being the first to touch them.
    b"1" * WARM_HEAP_BYTES
    return framework


def best_seconds(run: Run, framework: Framework, budget: float) -> float:
    """The time of one run in the fastest batch, after a run to warm up."""
    clock = time.process_time if framework.threads == 1 else time.perf_counter

    def batch(runs: int) -> float:
        start = clock()
        for _ in range(runs):
            run()
        framework.synchronize()
        return (clock() - start) / runs

    spent, samples = 0.0, [batch(1)]
    while len(samples) <= LEAST_BATCHES or spent < budget:
        runs = max(1, int(BATCH_SECONDS / max(samples[-1], 1e-6)))
        samples.append(batch(runs))
        spent += samples[-1] * runs
    return min(samples[1:])


def workloads(suite: str) -> list[Workload]:
    found: list[Workload] = importlib.import_module(f"tools.benchmark.suites.{suite}").WORKLOADS
    return found


def count_launches(run: Run) -> int:
    from paddle_npu_plugin import trace

    with trace() as seen:
        run()
    return len(seen.launches)


def measure(backend: str, suite: str, index: int, budget: float) -> Row:
    workload = workloads(suite)[index]
    framework = load_framework(backend, workload.threads)
    gc.disable()
    try:
        run = workload.prepare(framework)
        row = {backend: best_seconds(run, framework, budget)}
    except (RuntimeError, ValueError) as error:
        if backend == "npu":
            raise RuntimeError(f"{workload.group}/{workload.name} failed") from error
        return {}  # A rival cannot run it, so the workload counts in none of its ratios.
    finally:
        gc.enable()
    return row | {LAUNCHES: count_launches(run)} if backend == "npu" else row


def use_threads(threads: int) -> None:
    os.environ["PADDLE_NPU_EMULATOR_THREADS"] = str(threads)
    warnings.simplefilter("ignore")


def process(threads: int) -> ProcessPoolExecutor:
    os.environ.update(ENVIRONMENT)
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_threads, (threads,))


def compare(suite: str, match: str, budget: float, rounds: int) -> Results:
    """The back ends take turns at each workload, so that a busy spell slows them all alike."""
    results: Results = defaultdict(lambda: defaultdict(dict))
    chosen = [
        x for x in enumerate(workloads(suite)) if re.search(match, f"{x[1].group}/{x[1].name}")
    ]
    with ExitStack() as stack:
        worker = cache(lambda backend, threads: stack.enter_context(process(threads)))
        for (index, workload), backend in product(chosen * rounds, BACKENDS):
            job = worker(backend, workload.threads).submit(measure, backend, suite, index, budget)
            row = results[workload.group][workload.name]
            row.update({key: min(x, row.get(key, x)) for key, x in job.result().items()})
    return results
