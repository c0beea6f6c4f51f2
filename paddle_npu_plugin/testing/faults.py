"""Make the emulator fail, and count what it holds. Neither exists on real CANN."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal

from paddle_npu_plugin.library import PACKAGE, backend

ARMED = 3


@cache
def _runtime() -> ctypes.CDLL:
    if backend() != "emulator":
        raise RuntimeError("faults can be injected only into the emulator")
    loaded = ctypes.CDLL(str(PACKAGE / "emulator/lib64/libascendcl.so"))
    loaded.aclemuCount.restype = ctypes.c_int64
    return loaded


@contextmanager
def inject_fault(
    function: str, moment: Literal["call", "plan", "stream"] = "call", skip: int = 0
) -> Iterator[None]:
    """Fails one call of an aclrt, aclnn or HCCL function, after letting `skip` calls pass.

    For an operator, "plan" is its first phase and "call" its second. With "stream" the call
    succeeds and the work fails when it runs. The block must reach the fault.
    """
    _runtime().aclemuInjectFault(function.encode(), moment.encode(), skip)
    try:
        yield
        if _runtime().aclemuCount(ARMED):
            raise AssertionError(f"the block never reached {function}")
    finally:
        _runtime().aclemuInjectFault(None, None, 0)


def live_objects() -> dict[str, int]:
    """Counted in strict mode."""
    kinds = ("descriptors", "executors", "events")
    return {name: _runtime().aclemuCount(index) for index, name in enumerate(kinds)}
