"""Draws the emulator's speed relative to each rival: by family, and by group of workloads."""

from pathlib import Path

from tools.benchmark import report
from tools.benchmark.timing import BACKENDS, Results

COLOURS = ("#1f6fb4", "#e8872b")
BAR = 0.4


def draw(results: Results, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    first, rows = next(iter(results.items()))
    panels = {
        f"By family ({first})": report.by_family(rows),
        "All families": {group: list(rows.values()) for group, rows in results.items()},
    }
    figure = Figure(figsize=(9, 1.2 + 0.22 * max(map(len, panels.values()))), layout="constrained")
    for axes, (title, bars) in zip(figure.subplots(1, 2, sharex=True), panels.items(), strict=True):
        for side, rival in enumerate(BACKENDS[1:]):
            ratios = [report.speedup(x, rival) or 1 for x in bars.values()]
            places = [i + (side - 0.5) * BAR for i in range(len(bars))]
            lengths = [ratio - 1 for ratio in ratios]
            axes.barh(places, lengths, BAR, 1, color=COLOURS[side], label=report.RATIOS[side])
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.set_yticks(range(len(bars)), list(bars))
        axes.set(title=title, xlabel="Speed of the emulator", ylim=(len(bars) - 0.4, -0.6))
        axes.axvline(1, color="black", linewidth=0.8)
        axes.grid(axis="x", alpha=0.3)
        axes.use_sticky_edges = False
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none"}):  # Text as text keeps an SVG small.
        figure.savefig(path)
