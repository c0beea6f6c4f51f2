"""Usage: python -m tools.paddle_op_tests CHECKOUT [PATTERN...]

Runs the OpTest cases of CHECKOUT/test/legacy_test on the CPU and on npu, and compares the two.
The checkout's files need scipy and parameterized. The CPU's results are computed once and kept.

Files that download data or start processes or servers are left out (see selection.py). A case
counts only if it runs an op and passes on the CPU. On both devices, OpTest's distributed,
symbolic-shape and old-IR decomposition checks are off; its PIR checks, which it skips on a custom
device, are on. Gradients on npu are compared with the finite differences that the CPU's run
computed for the same inputs.
"""

import argparse
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from tools.paddle_op_tests import report
from tools.paddle_op_tests.results import Outcome, Store
from tools.paddle_op_tests.selection import select

RERUN: dict[str, Callable[[Outcome], bool]] = {
    "all": lambda outcome: True,
    "failures": lambda outcome: outcome.broke,
    "fallbacks": lambda outcome: outcome.broke or bool(outcome.fallbacks),
    "none": lambda outcome: False,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tools.paddle_op_tests",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("patterns", nargs="*", help="only files whose name holds one; may have *")
    parser.add_argument(
        "--rerun",
        choices=RERUN,
        default="all",
        help="which of the earlier results on npu to redo; fallbacks includes failures",
    )
    parser.add_argument("--cpu-only", action="store_true", help="only fill in the CPU's results")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("build/paddle_op_tests"),
        help="the folder for log.json and for what is kept between runs",
    )
    parser.add_argument("--timeout", type=int, default=120, help="seconds for one case")
    parser.add_argument("--top", type=int, default=20, help="rows in each list of the report")
    options = parser.parse_intermixed_args()
    options.folder = options.checkout.resolve() / "test/legacy_test"
    if not (options.folder / "op_test.py").exists():
        parser.error(f"{options.checkout} has no test/legacy_test/op_test.py")
    options.files, options.left_out = select(options.folder, options.patterns)
    if not options.files:
        parser.error("no file of op tests matches")
    return options


def main() -> None:
    options = parse()
    os.environ.update(GLOG_minloglevel="0", PADDLE_NPU_FALLBACK="allow")  # Before Paddle loads.
    from tools.paddle_op_tests.isolation import Runner

    runner = Runner(options.folder, options.timeout)
    store = Store(options.results.resolve())
    pairs = []
    for number, file in enumerate(options.files, 1):
        print(f"[{number}/{len(options.files)}] {file.name}")
        cpu = store.load(file, "cpu")
        if cpu is None:
            cpu = runner.run(file, "cpu", {}, store.folder_of(file))
            store.save(file, "cpu", cpu)
        if options.cpu_only:
            continue
        npu = store.load(file, "npu") or {}
        npu = {name: each for name, each in npu.items() if not RERUN[options.rerun](each)}
        if cpu.keys() - npu.keys():
            npu = runner.run(file, "npu", npu, store.folder_of(file))
            store.save(file, "npu", npu)
        pairs += report.pair(file.name, cpu, npu)
    if options.cpu_only:
        return

    cases = [{**x._asdict(), "cpu": asdict(x.cpu), "npu": asdict(x.npu)} for x in pairs]
    log = options.results / "log.json"
    log.write_text(json.dumps({"left_out": options.left_out, "cases": cases}, indent=1))
    print(f"\n{len(options.files)} files ran and {len(options.left_out)} were left out; see {log}")
    print(report.summary(pairs, options.top))


if __name__ == "__main__":
    main()
