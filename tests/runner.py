"""Run the test suite: `python -m tests [PATTERN ...]`, where a pattern is part of a module's name.

Modules run in parallel worker processes. On the emulator, all run in strict mode and the kernels'
run again in fast mode. A whole run also checks that every native kernel was exercised.
An opt-in module runs only when a pattern is its whole name.
"""

import argparse
import io
import logging
import multiprocessing
import os
import sys
import time
import unittest
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path

from tests import processes

ROOT = Path(__file__).resolve().parent.parent
log = logging.Logger("tests")
log.addHandler(logging.StreamHandler(sys.stdout))


@dataclass
class Outcome:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    seconds: float = 0
    report: str = ""
    exercised: set = field(default_factory=set)


def run_module(name):
    start, output = time.monotonic(), io.StringIO()
    suite = unittest.defaultTestLoader.loadTestsFromName(name)
    result = unittest.TextTestRunner(output, verbosity=0, warnings="ignore").run(suite)
    problems = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
    failed = len({getattr(test, "test_case", test).id() for test in problems})
    testing = sys.modules.get("paddle_npu_plugin.testing")
    return Outcome(
        max(result.testsRun - failed - len(result.skipped), 0),
        failed,
        len(result.skipped),
        time.monotonic() - start,
        output.getvalue() if failed else "",
        testing.exercised if testing else set(),
    )


def check_coverage(exercised):
    import paddle_npu_plugin

    routes = paddle_npu_plugin.kernels()
    missed = {
        kernel: [
            x for x, route in dtypes.items() if route == "native" and (kernel, x) not in exercised
        ]
        for kernel, dtypes in routes.items()
    }
    report = "".join(f"never exercised: {k} {' '.join(xs)}\n" for k, xs in missed.items() if xs)
    return Outcome(passed=int(not report), failed=int(bool(report)), report=report)


def run_group(mode, jobs, tasks):
    """Fresh processes, since the emulator reads its mode once and tests/emulator avoids Paddle."""
    os.environ["PADDLE_NPU_EMULATOR_MODE"] = mode
    interrupted = []
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        futures = {pool.submit(*task): label for label, task in tasks.items()}
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Exception as error:
                if isinstance(error, BrokenProcessPool) and len(tasks) > 1:
                    interrupted.append(futures[future])
                    continue
                outcome = Outcome(failed=1, report=f"{error!r}\n")
            verdict = "FAILED" if outcome.failed else "ok"
            line = f"{verdict:6} {outcome.seconds:5.1f}s {mode:6} {futures[future]}"
            log.info(f"{line}\n{outcome.report}".rstrip())
            yield outcome
    # A crash ends the whole pool. Running the rest one by one shows which module caused it.
    for label in interrupted:
        yield from run_group(mode, 1, {label: tasks[label]})
    if interrupted:
        log.info(f"FAILED        {mode:6} a worker crashed")
        yield Outcome(failed=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN")
    parser.add_argument("--jobs", type=int, default=min(os.process_cpu_count(), 8))
    parser.add_argument(
        "--report", type=Path, help="also write the doctor's and these results here"
    )
    options = parser.parse_args()
    if options.report:
        log.addHandler(logging.FileHandler(options.report, "w"))
        doctor = processes.run("-m", "paddle_npu_plugin", "doctor")
        log.info(doctor.stdout)
    found = sorted((ROOT / "tests").rglob("*.py"))
    paths = [x for x in found if x.stem.startswith("test_") or x.stem in options.patterns]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    names = [name for name in names if any(part in name for part in options.patterns or [""])]
    if not names:
        parser.error("no test module matches")
    os.environ.setdefault("PADDLE_NPU_FALLBACK", "allow")
    os.environ.setdefault("GLOG_minloglevel", "1")
    # Workers share the cores, so a thread that waits must not spin.
    os.environ.setdefault("KMP_BLOCKTIME", "0")

    outcomes = []
    for mode, selected in (
        ("strict", [name for name in names if not name.startswith("tests.emulator.")]),
        ("strict", [name for name in names if name.startswith("tests.emulator.")]),
        ("fast", [name for name in names if name.startswith("tests.kernels.")]),
    ):
        outcomes += run_group(mode, options.jobs, {name: (run_module, name) for name in selected})
    if not options.patterns:
        exercised = set().union(*(outcome.exercised for outcome in outcomes))
        outcomes += run_group("strict", 1, {"every native kernel": (check_coverage, exercised)})
    passed, failed, skipped = (
        sum(getattr(outcome, name) for outcome in outcomes)
        for name in ("passed", "failed", "skipped")
    )
    log.info(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0)
