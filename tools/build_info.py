"""Print, as a CMake list, what the build needs to know about the installed packages.

Paddle is read and not imported, so that it may be one for another architecture.
"""

import re
import sys
from importlib import metadata
from pathlib import Path


def onednn_headers() -> Path:
    files = metadata.distribution("onednn-devel-cpu-gomp").files or []
    header = next(file for file in files if file.match("oneapi/dnnl/dnnl.h"))
    return Path(header.locate()).resolve().parents[2]


def main() -> None:
    given = sys.argv[1] if len(sys.argv) > 1 else ""
    paddle = Path(given or str(metadata.distribution("paddlepaddle").locate_file("paddle")))
    fields = dict(
        re.findall(r"^(\w+) += '(.*)'", (paddle / "version/__init__.py").read_text(), re.M)
    )
    onednn = onednn_headers() if (paddle / "libs/libdnnl.so.3").exists() else ""
    print(paddle, fields["full_version"], fields["commit"], onednn, sep=";", end="")


if __name__ == "__main__":
    main()
