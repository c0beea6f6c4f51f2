"""Compares the two runs."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tools.paddle_op_tests.results import IMPORT, Outcome, Outcomes

# aclnn computes little in these.
WIDE = ("float64", "complex64", "complex128")


class Pair(NamedTuple):
    file: str
    case: str
    cpu: Outcome
    npu: Outcome


def pair(file: str, cpu: Outcomes, npu: Outcomes) -> list[Pair]:
    absent = npu.get(IMPORT, Outcome("failed", "LookupError: the case does not exist on npu"))
    return [Pair(file, case, outcome, npu.get(case, absent)) for case, outcome in cpu.items()]


def kind(outcome: Outcome) -> str:
    """The last exception's first words, without what differs from case to case."""
    found = re.findall(r"(?m)^ *[\w.]*(?:Error|Exception|NotMet):.*\s*.*", outcome.message)
    words = " ".join(found[-1].split()) if found else outcome.status
    return re.sub(r"(?<![\w.])\d[\d.e+-]*", "N", words)[:110]


def _share(title: str, answers: list[bool]) -> str:
    percent = f" ({sum(answers) / len(answers):.2%})" if answers else ""
    return f"{title}: {sum(answers)} of {len(answers)}{percent}"


def _most_frequent(title: str, names: Iterable[str], count: int) -> list[str]:
    rows = [f"{times:6}  {name}" for name, times in Counter(names).most_common(count)]
    return ["", title, *rows] if rows else []


def summary(pairs: list[Pair], top: int) -> str:
    counted = [x for x in pairs if x.cpu.passed]
    failed = [x for x in counted if not x.npu.passed]
    narrow = [x for x in counted if x.cpu.dtype not in WIDE]
    statuses = Counter(x.cpu.status for x in pairs)
    lines = [
        "On the CPU: " + ", ".join(f"{times} {name}" for name, times in statuses.most_common()),
        _share("Pass on npu, of those that pass on the CPU", [x.npu.passed for x in counted]),
        _share(
            "Pass with no fallback, other than float64 and complex",
            [x.npu.passed and not x.npu.fallbacks for x in narrow],
        ),
        _share(
            "Pass on npu, of those that fail on the CPU",
            [x.npu.passed for x in pairs if x.cpu.broke],
        ),
        *_most_frequent("Failures by file", (x.file for x in failed), top),
        *_most_frequent("Failures by kind", (kind(x.npu) for x in failed), top),
        *_most_frequent(
            "Fallbacks, other than float64 and complex",
            (kernel for x in narrow for kernel in x.npu.fallbacks),
            top,
        ),
    ]
    return "\n".join(lines)
