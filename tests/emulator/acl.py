"""The emulator's C interface through ctypes, for tests in a process without Paddle."""

import ctypes as c
from functools import cache

from paddle_npu_plugin.library import PACKAGE
from tools.codegen import apis

DTYPES = {
    "float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6, "uint16": 7,
    "uint32": 8, "int64": 9, "uint64": 10, "float64": 11, "bool": 12, "complex64": 16,
    "complex128": 17, "bfloat16": 27,
}  # fmt: skip
FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NDHWC": 27, "NCDHW": 30, "NC": 35, "NCL": 47}
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 3
NULL_ARGUMENT, INVALID_ARGUMENT = 161001, 161002
VALUE_TYPES = {
    "bool": c.c_bool, "int8_t": c.c_int8, "int": c.c_int, "int32_t": c.c_int32,
    "int64_t": c.c_int64, "uint64_t": c.c_uint64, "float": c.c_float, "double": c.c_double,
}  # fmt: skip


class AclError(Exception):
    def __init__(self, status):
        super().__init__(f"{status}: {(library().aclGetRecentErrMsg() or b'').decode()}")
        self.status = status


@cache
def library():
    """libopapi.so, through which the symbols of the other two libraries resolve as well."""
    loaded = c.CDLL(str(PACKAGE / "emulator/lib64/libopapi.so"))
    loaded.aclGetRecentErrMsg.restype = c.c_char_p
    for kind in apis.DESCRIPTORS:
        getattr(loaded, f"aclCreate{kind}").restype = c.c_void_p
    return loaded


def call(function, *args):
    """Python ints are passed as 64-bit values, which suits pointers, sizes and enums alike."""
    widened = (c.c_int64(arg) if type(arg) is int else arg for arg in args)
    if status := getattr(library(), function)(*widened):
        raise AclError(status)


def result(function, *args):
    """Calls a function whose first parameter receives a handle."""
    handle = c.c_void_p()
    call(function, c.byref(handle), *args)
    return handle.value


@cache
def stream():
    """Opens device 0 on first use."""
    call("aclInit", None)
    call("aclrtSetDevice", 0)
    return result("aclrtCreateStream")


def malloc(size):
    stream()
    return result("aclrtMalloc", max(size, 1), 0)


def create(kind, *args):
    widened = (c.c_int64(arg) if type(arg) is int else arg for arg in args)
    return c.c_void_p(getattr(library(), f"aclCreate{kind}")(*widened))


def array(item, values):
    return (item * len(values))(*values)


def tensor(address, shape, dtype="float32", *, strides=None, offset=0, storage=None, label="ND"):
    """A descriptor. The storage is the view's own elements unless `storage` counts them."""
    dims = list(shape) if storage is None else [storage]
    return create(
        "Tensor", array(c.c_int64, shape), len(shape), DTYPES[dtype],
        None if strides is None else array(c.c_int64, strides), offset, FORMATS[label],
        array(c.c_int64, dims), len(dims), address,
    )  # fmt: skip


def scalar(value, dtype=None):
    dtype = (
        dtype or {bool: "bool", int: "int64", float: "float64", complex: "complex128"}[type(value)]
    )
    item = {"bool": c.c_bool, "int32": c.c_int32, "int64": c.c_int64, "float32": c.c_float}
    parts = [value.real, value.imag] if dtype == "complex128" else [value]
    return create("Scalar", array(item.get(dtype, c.c_double), parts), DTYPES[dtype])


def plan(api, *args):
    """The first phase: the workspace's size and the executor."""
    stream()
    size, executor = c.c_uint64(), c.c_void_p()
    call(f"aclnn{api}GetWorkspaceSize", *args, c.byref(size), c.byref(executor))
    return size.value, executor


def run(api, *args):
    """Both phases, and a synchronisation."""
    size, executor = plan(api, *args)
    workspace = malloc(size)
    try:
        call(f"aclnn{api}", workspace, size, executor, stream())
        call("aclrtSynchronizeStream", stream())
    finally:
        call("aclrtFree", workspace)
