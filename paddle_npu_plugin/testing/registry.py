"""Call a kernel through Paddle's registry, for those that no Paddle API reaches."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

import paddle

from paddle_npu_plugin.library import library


class _Argument(ctypes.Structure):
    _fields_ = (
        ("memory", ctypes.c_void_p),
        ("numbers", ctypes.POINTER(ctypes.c_double)),
        ("count", ctypes.c_int64),
    )


def _describe(value: paddle.Tensor | float | Sequence[int] | None) -> _Argument:
    memory = None
    if isinstance(value, paddle.Tensor):
        memory, value = value.data_ptr(), list(value.shape)
    numbers = [] if value is None else value if isinstance(value, Sequence) else [value]
    return _Argument(memory, (ctypes.c_double * len(numbers))(*numbers), len(numbers))


def call_kernel(
    kernel: str,
    first: paddle.Tensor,
    *others: paddle.Tensor | float | Sequence[int] | None,
    outputs: int | Sequence[Sequence[int]] = 1,
) -> list[paddle.Tensor]:
    """Runs `kernel` on its inputs and attributes, in the dtype and on the device of the first.

    All tensors have that dtype, and none is empty. `outputs` gives the results' shapes, or their
    number if they are shaped like the first input.
    """
    shapes = [first.shape] * outputs if isinstance(outputs, int) else outputs
    results = [paddle.ones(shape, first.dtype, device=first.place) for shape in shapes]
    # Clones, since Paddle's contiguous() would change the caller's views.
    values = [x.clone() if isinstance(x, paddle.Tensor) else x for x in (first, *others)] + results
    dtype = str(first.dtype).rpartition(".")[2]
    device = first.place.custom_device_id() if first.place.is_custom_place() else -1
    call = library().npu_call_kernel
    call.restype = ctypes.c_char_p
    arguments = (_Argument * len(values))(*map(_describe, values))
    if error := call(kernel.encode(), dtype.encode(), device, arguments, len(values)):
        raise RuntimeError(error.decode())
    return results
