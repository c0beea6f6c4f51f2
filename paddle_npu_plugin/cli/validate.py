"""Compare models on npu and on the CPU."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import importlib.util
import json
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from paddle_npu_plugin.cli.console import UsageError, console, one_line, require_device
from paddle_npu_plugin.library import backend
from paddle_npu_plugin.validation.report import Report, Settings

INPUT = re.compile(r"(\d+(?:x\d+)*)(?::(float(?:16|32|64)|u?int8|int(?:32|64)|bool))?")


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL",
        help="a zoo name, 'all', module:factory, file.py:factory or an exported model")  # fmt: skip
    add("--list", action="store_true", help="print the zoo's names")
    add("--input", action="append", default=[], metavar="SPEC",
        help="one input: a shape such as 1x3x224x224 or 2x16:int64, or a .npy file")  # fmt: skip
    add(
        "--steps",
        type=count,
        default=Settings.steps,
        help="training steps; 0 compares outputs only",
    )
    add("--amp", choices=["O1", "O2"], help="run npu under paddle.amp at this level")
    add("--amp-dtype", choices=["float16", "bfloat16"], default=Settings.amp_dtype)
    add("--no-fallback", action="store_true", help="also fail if a kernel falls back to the CPU")
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--plot", type=Path, metavar="FILE", help="draw the loss curves (.png, .svg or .pdf)")


def read_input(spec: str) -> Any:
    from paddle_npu_plugin.zoo.model import sample

    if spec.endswith(".npy"):
        return np.load(spec)
    if not (match := INPUT.fullmatch(spec)):
        raise ValueError("expected a shape such as 1x3x224x224 or 2x16:int64, or a .npy file")
    return sample(list(map(int, match[1].split("x"))), match[2] or "float32")


def resolve(options: argparse.Namespace) -> dict[str, Any]:
    """Every name is looked up before any model runs."""
    from paddle_npu_plugin import zoo
    from paddle_npu_plugin.validation.sources import find_model

    def attempt(function: Any, name: str, *args: Any) -> Any:
        try:
            return function(name, *args)
        except Exception as error:  # A user's module may raise anything.
            message = one_line(error)
            raise UsageError(message if name in message else f"{name}: {message}") from None

    inputs = [attempt(read_input, spec) for spec in options.input]
    given = options.models or zoo.DEFAULT
    names = [name for each in given for name in (zoo.models() if each == "all" else [each])]
    return {name: attempt(find_model, name, inputs) for name in names}


def check_plot(path: Path) -> None:
    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib: pip install matplotlib")
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise UsageError(f"{path} is not a .png, .svg or .pdf file in an existing folder")


def validate_all(models: dict[str, Any], settings: Settings) -> list[Report]:
    from paddle_npu_plugin.validation.compare import validate

    reports, errors = [], console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=errors, transient=True) as progress:
        task = progress.add_task("")
        for index, (name, model) in enumerate(models.items(), 1):
            progress.update(task, description=f"{index}/{len(models)} {name}")
            try:
                reports.append(validate(name, model, settings))
            except Exception as error:
                reports.append(Report(name, "error", one_line(error)))
            if not errors.is_terminal:
                errors.print(f"{index}/{len(models)} {name}: {reports[-1].status}")
    return reports


def print_table(reports: list[Report]) -> None:
    figures = ("error", "launches", "syncs", "fallbacks", "peak MB", "npu ms", "cpu ms")
    numeric = (Column(name, justify="right") for name in figures)
    table = Table(Column("model", overflow="fold"), "result", *numeric, box=box.SIMPLE_HEAD,
                  pad_edge=False, collapse_padding=True)  # fmt: skip
    for report in reports:
        cells = [
            Text(report.model),
            Text(report.status, "green" if report.status == "ok" else "red"),
        ]
        if report.errors:
            counts = report.launches, report.syncs, len(report.fallbacks)
            times = (f"{1000 * seconds:.1f}" for seconds in report.seconds.values())
            memory = f"{report.peak_memory_bytes / 2**20:.1f}"
            cells += map(
                Text, (f"{max(report.errors.values()):.0e}", *map(str, counts), memory, *times)
            )
        table.add_row(*cells)
    out = console()
    out.print(table)
    for report in reports:
        if report.note:
            out.print(f"{report.model}: {report.note}", soft_wrap=True)
        if report.fallbacks:
            out.print(
                f"{report.model}: ran on the CPU: {', '.join(report.fallbacks)}", soft_wrap=True
            )
    passed = sum(report.status == "ok" for report in reports)
    out.print(f"{passed} of {len(reports)} agree with the CPU (back end: {backend()})")


def print_json(reports: list[Report]) -> None:
    """JSON has no NaN or infinity, so those become null."""
    text = json.dumps({"backend": backend(), "models": list(map(dataclasses.asdict, reports))})
    print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2))


def plot(reports: list[Report], path: Path) -> None:
    from matplotlib.figure import Figure

    trained = [report for report in reports if report.losses.get("npu")]
    if not trained:
        raise UsageError("no model was trained, so there is no loss curve to plot")
    columns = min(len(trained), 4)
    rows = -(-len(trained) // columns)
    figure = Figure((4 * columns, 3 * rows), layout="constrained")
    for index, report in enumerate(trained, 1):
        axes = figure.add_subplot(rows, columns, index, xlabel="step", ylabel="loss")
        axes.set_title(report.model, parse_math=False)
        axes.plot(report.losses["cpu"], "-", label="cpu")
        axes.plot(report.losses["npu"], "x", label="npu")
        axes.locator_params("x", integer=True)
        axes.legend()
    figure.savefig(path)


def main(options: argparse.Namespace) -> int:
    if options.plot:
        check_plot(options.plot)
    os.environ.setdefault("PADDLE_NPU_FALLBACK", "allow")  # The table reports them.
    warnings.filterwarnings("ignore", "When training, we now always track")  # From BatchNorm.
    require_device()
    if options.list:
        from paddle_npu_plugin import zoo

        print(*zoo.models(), sep="\n")
        return 0
    with contextlib.redirect_stdout(sys.stderr):  # What a model prints must not spoil the JSON.
        settings = Settings(options.steps, options.amp, options.amp_dtype)
        reports = validate_all(resolve(options), settings)
    (print_json if options.json else print_table)(reports)
    if options.plot:
        plot(reports, options.plot)
    return int(any(x.status != "ok" or (options.no_fallback and x.fallbacks) for x in reports))
