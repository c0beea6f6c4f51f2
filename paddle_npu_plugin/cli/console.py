"""What the subcommands share."""

import sys

from rich.console import Console

from paddle_npu_plugin.library import library


class UsageError(Exception):
    """Printed as one line, with exit status 2."""


def console(*, stderr: bool = False) -> Console:
    """Names and messages are the user's text, so nothing in them is markup. Pipes never wrap."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def one_line(error: BaseException) -> str:
    """Paddle's messages run over many lines, and start with a C++ traceback when asked to."""
    text = " ".join(str(error).rpartition("Error Message Summary:")[2].split()).strip("- ")
    named = text if type(error) is ValueError else f"{type(error).__name__}: {text}"
    return named.partition(" [Hint:")[0].partition(" (at /")[0][:400]


def require_device() -> None:
    import paddle

    try:
        library()
    except RuntimeError as error:
        raise UsageError(str(error)) from None
    if not any(name.startswith("npu") for name in paddle.device.get_available_custom_device()):
        raise UsageError("there is no npu device; `paddle-npu doctor` says why")
