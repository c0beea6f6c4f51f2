"""Run a script unchanged, then report what it did on npu."""

import argparse
import runpy
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from rich import box
from rich.table import Column, Table

from paddle_npu_plugin.cli.console import UsageError, console, require_device
from paddle_npu_plugin.tracing import Trace, trace

MOST_LAUNCHED = 10
DRAIN_SECONDS = 1.0


@dataclass
class Totals:
    launches: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, events: Trace) -> None:
        self.launches.update(events.launches)
        self.fallbacks.update(events.fallbacks)
        for name in ("syncs", "h2d_copies", "d2h_copies", "d2d_copies"):
            self.counts[name] += getattr(events, name)

    def print(self) -> None:
        out, counts = console(stderr=True), self.counts
        out.print(
            f"\nnpu: {self.launches.total()} launches, {self.fallbacks.total()} CPU fallbacks, "
            f"{counts['syncs']} synchronisations\ncopies: {counts['h2d_copies']} to the device, "
            f"{counts['d2h_copies']} to the host, {counts['d2d_copies']} on the device"
        )
        for title, rows in (
            ("fell back to the CPU", self.fallbacks.most_common()),
            ("most launched", self.launches.most_common(MOST_LAUNCHED)),
        ):
            table = Table(title, Column("calls", justify="right"), box=box.SIMPLE_HEAD)
            for name, calls in rows:
                table.add_row(name, str(calls))
            if rows:
                out.print(table)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", type=Path, metavar="SCRIPT")
    parser.add_argument("args", nargs=argparse.REMAINDER, metavar="ARGS")


def main(options: argparse.Namespace) -> int:
    if not options.script.is_file():
        raise UsageError(f"there is no script {options.script}")
    require_device()
    sys.argv = [str(options.script), *options.args]
    sys.path[0] = str(options.script.resolve().parent)
    totals, finished = Totals(), threading.Event()
    with trace() as seen:

        def drain() -> None:
            while not finished.wait(DRAIN_SECONDS):
                totals.add(seen.take())

        drainer = threading.Thread(target=drain, daemon=True)
        drainer.start()
        try:
            runpy.run_path(str(options.script), run_name="__main__")
        finally:
            finished.set()
            drainer.join()
            totals.add(seen.take())
            totals.print()
    return 0
