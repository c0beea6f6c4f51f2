"""Show how each kernel runs in each dtype, and which aclnn APIs it calls."""

import argparse
import json
from collections import Counter
from fnmatch import fnmatchcase

from rich import box
from rich.table import Table

from paddle_npu_plugin.cli.console import UsageError, console, require_device
from paddle_npu_plugin.library import kernel_apis, kernels


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", default="", metavar="PATTERN",
                        help="part of a kernel's name, or a glob such as 'conv*_grad'")  # fmt: skip
    parser.add_argument("--json", action="store_true", help="print {kernel: {dtype: route}}")


def main(options: argparse.Namespace) -> int:
    require_device()
    # Paddle's built-in kernels for custom devices are not the plugin's to report.
    listed = {
        kernel: ours
        for kernel, routes in kernels().items()
        if options.pattern in kernel or fnmatchcase(kernel, options.pattern)
        if (ours := {dtype: route for dtype, route in routes.items() if route != "builtin"})
    }
    if not listed:
        raise UsageError(f"no kernel matches {options.pattern}")
    if options.json:
        print(json.dumps(listed, indent=2))
        return 0
    apis = kernel_apis()
    table = Table("kernel", "native", "host", "aclnn APIs", box=box.SIMPLE_HEAD)
    for kernel, routes in listed.items():
        native, host = ([x for x in routes if routes[x] == way] for way in ("native", "host"))
        table.add_row(kernel, " ".join(native), " ".join(host), " ".join(apis.get(kernel, ())))
    pairs = Counter(route for routes in listed.values() for route in routes.values())
    native_kernels = sum("native" in routes.values() for routes in listed.values())
    console().print(table)
    print(
        f"{native_kernels} of {len(listed)} kernels are native; (kernel, dtype) pairs: "
        f"{pairs['native']} native, {pairs['host']} on the host"
    )
    return 0
