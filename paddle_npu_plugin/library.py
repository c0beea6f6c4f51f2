"""The plugin's shared library, as Paddle has loaded it."""

import ctypes
import importlib.util
import json
import os
from collections import defaultdict
from functools import cache
from pathlib import Path


def _built_package() -> Path:
    """The package beside the shim that Paddle finds. In a checkout, that may not be this one."""
    shim = Path(os.environ.get("CUSTOM_DEVICE_ROOT", ""), "libpaddle_npu.so")
    paddle = importlib.util.find_spec("paddle")
    if not shim.is_file() and paddle and paddle.origin:
        shim = Path(paddle.origin).parents[1] / "paddle_custom_device" / shim.name
    return (
        shim.resolve().parents[1] / "paddle_npu_plugin" if shim.is_file() else Path(__file__).parent
    )


PACKAGE = _built_package()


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
    for name in ("npu_describe", "npu_list_kernels", "npu_trace_read"):
        getattr(loaded, name).restype = ctypes.c_char_p
    loaded.npu_trace_open.restype = ctypes.c_void_p
    loaded.npu_trace_read.argtypes = loaded.npu_trace_close.argtypes = [ctypes.c_void_p]
    return loaded


def describe(key: str) -> str:
    """A fact about the back end; csrc/runtime/description.cc has the keys."""
    answer: str = library().npu_describe(key.encode()).decode(errors="replace")
    if answer.startswith("!"):
        raise RuntimeError(answer[1:])
    return answer


def backend() -> str:
    """The back end in use: "cann" or "emulator"."""
    return describe("name")


def kernel_apis() -> dict[str, list[str]]:
    """The aclnn APIs that each native kernel can call."""
    found: dict[str, list[str]] = json.loads((PACKAGE / "lib/kernel_apis.json").read_text())
    return found


def kernels() -> dict[str, dict[str, str]]:
    """How each kernel runs in each dtype: "native", "host" (the bridge) or "builtin" (Paddle's)."""
    routes: dict[str, dict[str, str]] = defaultdict(dict)
    for line in library().npu_list_kernels().decode().splitlines():
        kernel, dtype, route = line.split()
        routes[kernel][dtype] = route
    return dict(routes)
