"""Run PaddlePaddle on Huawei Ascend NPUs. Paddle loads the plugin; this package inspects it."""

from paddle_npu_plugin.library import backend, kernels
from paddle_npu_plugin.tracing import Trace, trace

__version__ = "0.1.0"
__all__ = ["Trace", "backend", "kernels", "trace"]
