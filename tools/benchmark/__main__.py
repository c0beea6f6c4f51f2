"""Usage: python -m tools.benchmark SUITE [--match REGEX] [--details]

A suite is a module of tools.benchmark.suites with a list of `WORKLOADS`. In place of one,
`launches` counts the device operations of five training steps, and `host` times what the plugin
adds to an eager call and to importing Paddle.
"""

import argparse
import json
import pkgutil
from pathlib import Path

from tools.benchmark import host, launches, report, suites, timing

COMMANDS = {"launches": launches.main, "host": host.main}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    names = [x.name for x in pkgutil.iter_modules(suites.__path__)]
    parser.add_argument("suite", choices=[*names, *COMMANDS])
    parser.add_argument("--match", default="", help="only workloads whose 'group/name' has this")
    parser.add_argument("--details", action="store_true", help="also show every workload")
    parser.add_argument("--seconds", type=float, default=0.05, help="time to spend on each")
    parser.add_argument(
        "--rounds", type=int, default=3, help="passes over the suite; the best counts"
    )
    parser.add_argument("--json", type=Path, help="also write the seconds per run to this file")
    options = parser.parse_args()
    if options.suite in COMMANDS:
        return COMMANDS[options.suite](options)
    results = timing.compare(options.suite, options.match, options.seconds, options.rounds)
    report.show(results, details=options.details)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
