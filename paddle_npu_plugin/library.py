"""The plugin's shared library, as Paddle has loaded it."""

import ctypes
import os
from collections import defaultdict
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


@cache
def library() -> ctypes.CDLL:
    import paddle  # noqa: F401  Loads the plugin.

    try:
        loaded = ctypes.CDLL(
            str(PACKAGE / "lib/libpaddle_npu_core.so"), os.RTLD_NOLOAD | os.RTLD_NOW
        )
    except OSError:
        raise RuntimeError(
            "Paddle has not loaded the npu plugin. See what `import paddle` printed; if "
            f"CUSTOM_DEVICE_ROOT is set, it must name {PACKAGE.parent / 'paddle_custom_device'}"
        ) from None
    for name in ("npu_backend", "npu_list_kernels", "npu_trace_read"):
        getattr(loaded, name).restype = ctypes.c_char_p
    loaded.npu_trace_open.restype = ctypes.c_void_p
    loaded.npu_trace_read.argtypes = loaded.npu_trace_close.argtypes = [ctypes.c_void_p]
    return loaded


def backend() -> str:
    """The back end in use: "cann" or "emulator"."""
    described: bytes | None = library().npu_backend()
    if described is None:
        raise ValueError("PADDLE_NPU_BACKEND must be auto, cann or emulator")
    return described.decode().splitlines()[0]


def kernels() -> dict[str, dict[str, str]]:
    """How each kernel runs in each dtype: "native", "host" (the bridge) or "builtin" (Paddle's)."""
    routes: dict[str, dict[str, str]] = defaultdict(dict)
    for line in library().npu_list_kernels().decode().splitlines():
        kernel, dtype, route = line.split()
        routes[kernel][dtype] = route
    return dict(routes)
