"""The `paddle-npu` command. Each module here adds one subcommand, and imports Paddle to run it."""

import argparse
import os
from collections.abc import Sequence

from paddle_npu_plugin import __version__
from paddle_npu_plugin.cli import doctor, ops, run, validate
from paddle_npu_plugin.cli.console import UsageError

COMMANDS = {"validate": validate, "run": run, "ops": ops, "doctor": doctor}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="paddle-npu", description="PaddlePaddle on Ascend NPUs.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    options = parser.parse_args(argv)
    if options.command != "run":
        os.environ.setdefault("GLOG_minloglevel", "2")
    try:
        status: int = COMMANDS[options.command].main(options)
    except UsageError as error:
        parser.exit(2, f"paddle-npu: {error}\n")
    except KeyboardInterrupt:
        return 130
    return status
