"""Usage: python -m tools.benchmark SUITE [--match REGEX] [--details]

A suite is a module of tools.benchmark.suites with a list of `WORKLOADS`. In place of one,
`training` times whole steps and their memory, `launches` counts the device operations of five
steps, and `host` times what the plugin adds to an eager call and to importing Paddle.
"""

import argparse
import json
import pkgutil
from pathlib import Path

from tools.benchmark import chart, host, launches, report, suites, timing, training

COMMANDS = {"training": training.main, "launches": launches.main, "host": host.main}


def run_suite(options: argparse.Namespace) -> object:
    results = timing.compare(options.suite, options.match, options.seconds, options.rounds)
    if not results:
        raise SystemExit(f"No workload matches {options.match!r}.")
    report.show(results, details=options.details)
    if options.chart:
        chart.draw(results, options.chart)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    names = [x.name for x in pkgutil.iter_modules(suites.__path__)]
    parser.add_argument("suite", choices=[*names, *COMMANDS])
    parser.add_argument("--match", default="", help="only workloads whose 'group/name' has this")
    parser.add_argument("--details", action="store_true", help="also show every workload")
    parser.add_argument("--seconds", type=float, default=0.01, help="time on each, per round")
    parser.add_argument(
        "--rounds", type=int, default=2, help="passes over the suite; the best counts"
    )
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--chart", type=Path, help="draw a suite's ratios in this SVG or PNG file")
    options = parser.parse_args()
    if options.chart and options.suite in COMMANDS:
        parser.error(f"{options.suite} has no chart")
    results = COMMANDS.get(options.suite, run_suite)(options)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
