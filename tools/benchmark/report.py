"""Results as tables. A ratio above 1 means that the emulator is faster."""

from collections import defaultdict
from collections.abc import Collection
from statistics import geometric_mean, mean

from rich import box
from rich.console import Console
from rich.table import Column, Table

from tools.benchmark.timing import BACKENDS, LAUNCHES, Results, Row

RATIOS = ("vs Paddle CPU", "vs PyTorch")
WIDTH = 120


def speedup(rows: Collection[Row], rival: str) -> float | None:
    """The geometric mean over the rows that the rival can run."""
    ratios = [row[rival] / row["npu"] for row in rows if rival in row]
    return geometric_mean(ratios) if ratios else None


def speedups(rows: Collection[Row]) -> list[str]:
    def cell(rival: str) -> str:
        ran = sum(rival in row for row in rows)
        coverage = f" ({ran} of {len(rows)})" if ran < len(rows) else ""
        return f"{speedup(rows, rival):.2f}x{coverage}" if ran else "-"

    return [cell(rival) for rival in BACKENDS[1:]]


def by_family(rows: dict[str, Row]) -> dict[str, list[Row]]:
    """A workload's name may start with its family and a slash."""
    families = defaultdict(list)
    for name, row in rows.items():
        families[name.partition("/")[0]].append(row)
    return families


def table(first: str, *numeric: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in numeric), box=box.MARKDOWN)


def means(title: str, groups: dict[str, list[Row]]) -> Table:
    summary = table(title, "Workloads", "Launches each", *RATIOS)
    for name, rows in groups.items():
        launches = mean(row[LAUNCHES] for row in rows)
        summary.add_row(name, str(len(rows)), f"{launches:.1f}", *speedups(rows))
    return summary


def show(results: Results, *, details: bool) -> None:
    console = Console(width=WIDTH)
    for group, rows in results.items():
        if details:
            detail = table(group, "Launches", "npu µs", "Paddle CPU µs", "PyTorch µs", *RATIOS)
            for name, row in rows.items():
                times = (f"{row[x] * 1e6:,.1f}" if x in row else "-" for x in BACKENDS)
                detail.add_row(name, str(row[LAUNCHES]), *times, *speedups([row]))
            console.print(detail)
        if len(families := by_family(rows)) < len(rows):
            console.print(means(group, families))
    console.print(means("Geometric mean", {x: list(rows.values()) for x, rows in results.items()}))
