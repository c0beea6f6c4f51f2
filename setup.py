"""Builds the shared libraries with CMake. pyproject.toml has the rest."""

import os
import platform
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
PYTHON = (ROOT / ".python-version").read_text().strip()

if not platform.python_version().startswith(f"{PYTHON}."):
    sys.exit(
        f"paddle-npu-plugin needs Python {PYTHON}, the newest that Paddle is built for, and this "
        f"is {platform.python_version()}. Make an environment with `python{PYTHON} -m venv`."
    )


class BuildWithCMake(build_ext):
    def run(self) -> None:
        output = ROOT if self.inplace else Path(self.build_lib).resolve()
        build = Path(self.build_temp).resolve()
        options = [f"-DPython_EXECUTABLE={sys.executable}", f"-DNPU_OUTPUT_ROOT={output}"]
        options += shlex.split(os.environ.get("CMAKE_ARGS", ""))
        # --fresh: pip's build environment, and so every path in the cache, is new each time.
        subprocess.run(
            ["cmake", "--fresh", "-GNinja", "-S", ROOT, "-B", build, *options], check=True
        )
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.process_cpu_count()))
        subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)


setup(
    ext_modules=[Extension("paddle_npu_plugin.lib", [])],
    cmdclass={"build_ext": BuildWithCMake},
    install_requires=[
        # The plugin loads only into the Paddle that it was compiled against.
        f"paddlepaddle=={metadata.version('paddlepaddle')}",
        # With numpy 2.4, Paddle misreads a tensor given as a shape, which breaks fleet.
        "numpy<2.4",
        # Paddle 3.2's fleet reads an attribute of fields that protobuf 7 removed.
        *(["protobuf<7"] if metadata.version("paddlepaddle").startswith("3.2.") else []),
        "rich",
    ],
)
