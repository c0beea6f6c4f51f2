"""What programs written for the official plugin import."""

import paddle_npu_plugin
from paddle_npu_plugin.library import describe


def version() -> dict[str, str]:
    """Prints and returns the official plugin's fields. The version stands in for its commits."""
    ours = paddle_npu_plugin.__version__
    fields = {
        "version": ours,
        "commit": ours,
        "custom_op commit": ours,
        "cann": describe("version"),
    }
    for name, value in fields.items():
        print(f"{name}: {value}")
    return fields
