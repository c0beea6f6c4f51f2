"""Runs a file in forks of this process, which has imported Paddle but never used the device."""

import importlib
import json
import os
import random
import signal
import sys
import tempfile
import traceback
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import paddle

from tools.paddle_op_tests import cases
from tools.paddle_op_tests.adapter import Adapter
from tools.paddle_op_tests.results import IMPORT, Outcome, Outcomes

# Python's audit events for what the choice of files should already have kept out.
FORBIDDEN = frozenset(
    {"subprocess.Popen", "os.system", "os.fork", "os.exec", "os.posix_spawn"}
    | {"socket.bind", "socket.connect", "socket.getaddrinfo"}
)


def _refuse(event: str, arguments: tuple[Any, ...]) -> None:
    if event in FORBIDDEN:
        raise PermissionError(f"an op test may not call {event}")


class Runner:
    def __init__(self, folder: Path, timeout: int) -> None:
        self._timeout = timeout
        sys.dont_write_bytecode = True  # The checkout is only read.
        # The files reach these by paths relative to their own folder.
        others = ("", "deprecated/legacy_test", "rnn", "deprecated/rnn", "sequence")
        sys.path[:0] = [str(folder), *(str(folder.parent / other) for other in others)]
        self._op_test = importlib.import_module("op_test")

    def run(self, file: Path, device: str, kept: Outcomes, store: Path) -> Outcomes:
        """Adds the cases that `kept` lacks. After a crash, a new process takes the rest."""
        outcomes = dict(kept)
        while IMPORT not in outcomes:
            with tempfile.TemporaryDirectory() as scratch:
                journal = Path(scratch, "journal")
                status = self._fork(file, device, outcomes, store, journal)
                unfinished = IMPORT
                for line in journal.read_text().splitlines():
                    unfinished, fields = json.loads(line)
                    if fields:
                        outcomes[unfinished] = Outcome(**fields)
                if not unfinished:
                    break
                said = Path(scratch, "output").read_text(errors="replace")[-2000:]
            if status == -signal.SIGALRM:
                outcomes[unfinished] = Outcome("hung", f"TimeoutError: over {self._timeout} s")
            else:
                outcomes[unfinished] = Outcome("crashed", f"{said}\nSystemError: status {status}")
        return outcomes

    def _fork(
        self, file: Path, device: str, done: Collection[str], store: Path, journal: Path
    ) -> int:
        sys.stdout.flush()
        with journal.open("w", buffering=1) as notes:
            if child := os.fork():
                return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            try:
                os.chdir(journal.parent)
                with open("output", "w") as output:
                    os.dup2(output.fileno(), 1)
                    os.dup2(output.fileno(), 2)
                paddle.disable_signal_handler()  # It deadlocks after a crash inside malloc.
                signal.signal(signal.SIGALRM, signal.SIG_DFL)  # Ends a hang in C++ too.
                sys.addaudithook(_refuse)
                with open("output", errors="replace") as output:
                    self._work(file, Adapter(self._op_test, device, store), done, notes, output)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)

    def _work(
        self, file: Path, adapter: Adapter, done: Collection[str], notes: TextIO, output: TextIO
    ) -> None:
        """Notes each case before and after it runs, and an empty name at the end."""
        signal.alarm(self._timeout)
        paddle.set_device(adapter.device)
        random.seed(0)
        np.random.seed(0)
        module = importlib.import_module(file.stem)
        for name, cls, method in cases.find(module, self._op_test.OpTest):
            if name not in done:
                print(json.dumps([name, None]), file=notes)
                signal.alarm(self._timeout)
                outcome = cases.run(name, cls, method, adapter, output)
                print(json.dumps([name, asdict(outcome)]), file=notes)
        print(json.dumps(["", None]), file=notes)
