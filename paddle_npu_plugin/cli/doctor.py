"""Report on the installation, run a short self-test, and say how to fix each problem."""

import argparse
import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np

from paddle_npu_plugin import __version__, trace
from paddle_npu_plugin.cli.console import one_line
from paddle_npu_plugin.library import PACKAGE, describe, kernel_apis, library

SET_UP_CANN = (
    "source CANN's set_env.sh and check the driver with `npu-smi info`; without a card, set "
    "PADDLE_NPU_BACKEND=emulator"
)
UPGRADE_CANN = (
    "install CANN's kernels package for this chip, or a newer CANN; until then the kernels that "
    "need them take a slower path"
)


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    fix: str = ""  # Only a problem has one.


def attempt(topic: str, find: Callable[[], str], fix: str) -> Finding:
    try:
        return Finding(topic, find())
    except Exception as error:
        return Finding(topic, one_line(error).removeprefix("RuntimeError: "), fix)


def packages() -> Iterator[Finding]:
    python = f"Python {platform.python_version()}, {platform.machine()}"
    yield Finding("plugin", f"{__version__} ({python})")
    folder = PACKAGE.parent / "paddle_custom_device"
    official = [found.version for found in metadata.distributions(name="paddle-custom-npu")]
    if official or (folder / "libpaddle-custom-npu.so").exists():
        yield Finding(
            "clash",
            " ".join(["paddle-custom-npu", *official, "also provides the npu device"]),
            "pip uninstall paddle-custom-npu, then install this plugin again: they share files",
        )
    root = os.environ.get("CUSTOM_DEVICE_ROOT")
    if root is not None and not (Path(root) / "libpaddle_npu.so").exists():
        text = f"CUSTOM_DEVICE_ROOT={root} hides the plugin from Paddle"
        yield Finding("search path", text, f"unset it, or set it to {folder}")


def loaded_paddle() -> str:
    import paddle

    library()
    return f"{paddle.__version__} ({paddle.version.commit[:9]})"


def devices() -> str:
    if (count := describe("devices")) == "0":
        raise RuntimeError("CANN sees no device; ASCEND_RT_VISIBLE_DEVICES may hide them all")
    return f"{count} x {describe('chip')}"


def operators() -> str:
    used = sorted({api for apis in kernel_apis().values() for api in apis})
    missing = [api for api in used if not (describe(api) and describe(f"{api}GetWorkspaceSize"))]
    if missing:
        raise RuntimeError(f"{len(missing)} of {len(used)} are missing: {' '.join(missing)}")
    return f"all {len(used)} are present"


def self_test() -> str:
    import paddle

    x, weight = np.random.default_rng(0).standard_normal((2, 16, 16)).astype("float32")
    paddle.set_device("npu")
    with trace() as seen:
        parameter = paddle.to_tensor(weight, stop_gradient=False)
        paddle.tanh(paddle.to_tensor(x) @ parameter).sum().backward()
    np.testing.assert_allclose(
        parameter.grad.numpy(), x.T @ (1 - np.tanh(x @ weight) ** 2), atol=1e-3
    )
    if seen.fallbacks:
        raise RuntimeError(f"{', '.join(seen.fallbacks)} ran on the CPU")
    return f"a forward and backward pass is right ({len(seen.launches)} launches)"


def back_end() -> str:
    source = describe("directory") or "the loader path"
    return f"{describe('name')}: {describe('reason')}; libraries from {source}"


def findings() -> Iterator[Finding]:
    yield from packages()
    # Each of these needs the one before it.
    for topic, find, fix in (
        (
            "Paddle",
            loaded_paddle,
            "pip install --force-reinstall this plugin, to match it to Paddle",
        ),
        ("back end", back_end, "correct or unset PADDLE_NPU_BACKEND"),
        ("devices", devices, SET_UP_CANN),
    ):
        yield (finding := attempt(topic, find, fix))
        if finding.fix:
            return
    yield attempt("CANN", lambda: describe("version"), "install CANN 8.1 or later")
    yield attempt("aclnn APIs", operators, UPGRADE_CANN)
    yield attempt(
        "self-test",
        self_test,
        "run `python -m tests --report report.txt` in a checkout, and send us that file",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a problem."


def main(options: argparse.Namespace) -> int:
    problems = 0
    for finding in findings():
        print(f"{'PROBLEM' if finding.fix else 'ok':8}{finding.topic:12}{finding.text}", flush=True)
        if finding.fix:
            print(f"{'':8}{'fix':12}{finding.fix}")
            problems += 1
    return int(problems > 0)
