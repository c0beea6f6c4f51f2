"""Check kernels on npu against Paddle's CPU kernels."""

from paddle_npu_plugin.testing.device import DeviceTest, exercised
from paddle_npu_plugin.testing.op_test import OpTest, convert_float_to_uint16
from paddle_npu_plugin.testing.registry import call_kernel
from paddle_npu_plugin.testing.table import Case, CaseTable, Rand
from paddle_npu_plugin.testing.values import Array, to_numpy
from paddle_npu_plugin.testing.versions import skip_before_3_3

__all__ = [
    "Array",
    "Case",
    "CaseTable",
    "DeviceTest",
    "OpTest",
    "Rand",
    "call_kernel",
    "convert_float_to_uint16",
    "exercised",
    "skip_before_3_3",
    "to_numpy",
]
