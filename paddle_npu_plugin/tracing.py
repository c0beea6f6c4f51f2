"""See what ran on the device."""

from collections.abc import Iterator
from contextlib import contextmanager

from paddle_npu_plugin.library import library


class Trace:
    """What every thread of the process did during a `trace()` block, readable in it and after."""

    def __init__(self, log: int | None = None) -> None:
        self._log = log
        self._lines: list[str] = []

    def _read(self) -> None:
        if self._log is not None:
            self._lines += library().npu_trace_read(self._log).decode().splitlines()

    def _close(self) -> None:
        try:
            self._read()
        finally:
            library().npu_trace_close(self._log)
            self._log = None

    def take(self) -> "Trace":
        """Moves the events so far into a new Trace, which keeps a long block's memory bounded."""
        self._read()
        taken = Trace()
        taken._lines, self._lines = self._lines, []
        return taken

    def _named(self, letter: str) -> list[str]:
        """The letters are those of csrc/runtime/trace.h."""
        self._read()
        return [line[1:] for line in self._lines if line[0] == letter]

    @property
    def launches(self) -> list[str]:
        """Everything put on a stream other than copies: aclnn ops, memsets and collectives."""
        return self._named("L")

    @property
    def fallbacks(self) -> list[str]:
        """The kernels that the host bridge ran on the CPU."""
        return self._named("F")

    @property
    def kernels(self) -> list[tuple[str, str]]:
        """The (kernel, dtype) pairs that ran natively."""
        return [(name, dtype) for name, _, dtype in (x.partition(":") for x in self._named("K"))]

    @property
    def syncs(self) -> int:
        return len(self._named("S"))

    @property
    def h2d_copies(self) -> int:
        return len(self._named("H"))

    @property
    def d2h_copies(self) -> int:
        return len(self._named("D"))

    @property
    def d2d_copies(self) -> int:
        return len(self._named("C"))

    @property
    def device_operations(self) -> int:
        """Launches and copies."""
        return len(self.launches) + self.h2d_copies + self.d2h_copies + self.d2d_copies

    def __repr__(self) -> str:
        return (
            f"Trace({len(self.launches)} launches, {len(self.fallbacks)} fallbacks, "
            f"{self.syncs} syncs, "
            f"copies: {self.h2d_copies} h2d, {self.d2h_copies} d2h, {self.d2d_copies} d2d)"
        )


@contextmanager
def trace() -> Iterator[Trace]:
    """Records launches, fallbacks, synchronisations and copies. Blocks may nest."""
    seen = Trace(library().npu_trace_open())
    try:
        yield seen
    finally:
        seen._close()
