"""Finds the OpTest cases of a file, and runs one."""

import re
import sys
import time
import traceback
import unittest
from collections.abc import Iterator
from types import ModuleType
from typing import Any, TextIO

import numpy as np

from paddle_npu_plugin.tracing import Trace, trace
from tools.paddle_op_tests.adapter import Adapter
from tools.paddle_op_tests.results import Outcome

# Paddle's own fallback, for kernels that the bridge cannot take, shows only in its log.
PADDLE_FALLBACK = re.compile(r"missing \w+ kernel: (\w+).*fall\w* to CPU")
NOTHING_ON_NPU = "(no kernel ran on npu)"


def find(module: ModuleType, base: type[unittest.TestCase]) -> Iterator[tuple[str, Any, str]]:
    """Each case's name, class and method. An imported class counts in its own file only."""
    for name, cls in list(vars(module).items()):
        if not (isinstance(cls, type) and issubclass(cls, base)):
            continue
        home = sys.modules.get(cls.__module__, module)
        if home is module or getattr(home, name, None) is not cls:
            for method in unittest.defaultTestLoader.getTestCaseNames(cls):
                yield f"{name}.{method}", cls, method


def _dtype(case: Any) -> str:
    """OpTest's own notion: the widest input type, or the output's for an op without inputs."""
    dtype = getattr(case, "dtype" if getattr(case, "inputs", None) else "output_dtype", None)
    try:
        return "" if dtype is None else np.dtype(dtype).name.replace("uint16", "bfloat16")
    except TypeError:
        return str(dtype)


def _execute(cls: Any, method: str) -> Outcome:
    result = unittest.TestResult()
    case = cls(method)
    try:
        if not getattr(cls, "__unittest_skip__", False):
            cls.setUpClass()  # Seeds the inputs.
        case.run(result)
        cls.tearDownClass()
    except Exception:
        result.errors.append((case, traceback.format_exc()))
    if problems := result.errors + result.failures:
        return Outcome("failed", problems[0][1][-3000:], _dtype(case))
    return Outcome("skipped" if result.skipped else "passed", dtype=_dtype(case))


def _used_device(seen: Trace) -> bool:
    return bool(seen.kernels or seen.fallbacks or seen.launches or seen.d2d_copies)


def run(name: str, cls: Any, method: str, adapter: Adapter, output: TextIO) -> Outcome:
    """`output` reads what this process prints."""
    start = time.process_time()
    adapter.begin(name)
    with trace() as seen:
        outcome = _execute(cls, method)
    outcome.fallbacks = sorted({*seen.fallbacks, *PADDLE_FALLBACK.findall(output.read())})
    outcome.seconds = round(time.process_time() - start, 3)
    if outcome.passed and not adapter.checks:
        outcome.status = "idle"
    elif outcome.passed and adapter.device == "cpu" and _used_device(seen):
        outcome.status, outcome.message = "failed", "RuntimeError: the CPU's run used npu"
    elif outcome.passed and adapter.device != "cpu" and not _used_device(seen):
        outcome.fallbacks = outcome.fallbacks or [NOTHING_ON_NPU]
    return outcome
