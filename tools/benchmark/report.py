"""Results as tables. A ratio above 1 means that the emulator is faster."""

from collections.abc import Collection
from statistics import geometric_mean

from rich import box
from rich.console import Console
from rich.table import Column, Table

from tools.benchmark.timing import BACKENDS, Results

RATIOS = ("vs Paddle CPU", "vs PyTorch")


def speedup(rows: Collection[dict[str, float]], rival: str) -> str:
    """The geometric mean over the rows that the rival can run."""
    ratios = [row[rival] / row["npu"] for row in rows if rival in row]
    if not ratios:
        return "-"
    coverage = f" ({len(ratios)} of {len(rows)})" if len(ratios) < len(rows) else ""
    return f"{geometric_mean(ratios):.2f}x{coverage}"


def table(first: str, *numeric: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in numeric), box=box.MARKDOWN)


def show(results: Results, *, details: bool) -> None:
    console, summary = Console(), table("Geometric mean", "Workloads", *RATIOS)
    for group, rows in results.items():
        summary.add_row(group, str(len(rows)), *(speedup(rows.values(), x) for x in BACKENDS[1:]))
        if details:
            detail = table(group, "npu µs", "Paddle CPU µs", "PyTorch µs", *RATIOS)
            for name, row in rows.items():
                times = (f"{row[x] * 1e6:,.1f}" if x in row else "-" for x in BACKENDS)
                detail.add_row(name, *times, *(speedup([row], x) for x in BACKENDS[1:]))
            console.print(detail)
    console.print(summary)
