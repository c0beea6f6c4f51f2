"""Runs Python in a new process, for what is decided at import or ends the process."""

import os
import subprocess
import sys
import textwrap

from paddle_npu_plugin.library import PACKAGE

# The folder that holds the package under test: site-packages, or a checkout built in place.
PACKAGES = PACKAGE.parent
EMULATOR = PACKAGE / "emulator"


def run(*args, cwd=None, timeout=200, paths=(), **variables):
    """`python ARGS`, which can also import from `paths`. A variable that is None is unset."""
    searched = filter(None, [PACKAGES, *paths, os.environ.get("PYTHONPATH")])
    merged = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, searched)), **variables}
    environment = {name: str(value) for name, value in merged.items() if value is not None}
    return subprocess.run(
        [sys.executable, *map(str, args)],
        cwd=cwd or PACKAGES,
        env=environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def python(code, **options):
    """Runs source text, and fails unless it exits with status 0."""
    finished = run("-c", textwrap.dedent(code), **options)
    assert finished.returncode == 0, f"status {finished.returncode}:\n{finished.stderr[-3000:]}"
    return finished
