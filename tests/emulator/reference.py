"""Compares emulated operators, called through the C interface, with PyTorch's CPU operators."""

import ctypes as c
import unittest
from contextlib import ExitStack
from dataclasses import dataclass

import torch

from tests.emulator import acl
from tools.codegen import apis

torch.set_num_threads(1)
TOLERANCE = {torch.bfloat16: 2e-2, torch.float16: 3e-3, torch.float32: 2e-5, torch.complex64: 2e-5}
HALVES = (torch.float16, torch.bfloat16)
# PyTorch has next to no operators for these.
UNCOMPARED = ("UInt16", "UInt32", "UInt64")
DTYPE = object()  # As an argument: the dtype under test.


def name_of(dtype):
    return str(dtype).removeprefix("torch.")


class T:
    """A tensor of uniform values in low..high, in the dtype under test unless it names its own."""

    def __init__(self, *shape, low=-2, high=2, dtype=None):
        self.shape, self.low, self.high, self.dtype = shape, low, high, dtype

    def draw(self, dtype):
        dtype = self.dtype or dtype
        if dtype == torch.bool:
            return torch.rand(self.shape) < 0.5
        real, imag = (
            torch.rand(2, *self.shape, dtype=torch.float64) * (self.high - self.low) + self.low
        )
        if dtype.is_complex:
            return torch.complex(real, imag).to(dtype)
        if not dtype.is_floating_point:
            real = real.round().clamp(min=self.low if dtype.is_signed else max(self.low, 0)).ceil()
        return real.to(dtype)


@dataclass
class Unchecked:
    """A result of this shape and dtype whose values the document leaves open."""

    like: torch.Tensor


@dataclass
class Float32:
    """A result that stays float32 when the inputs are of a half type."""

    values: torch.Tensor


class Check:
    """aclnn`api` against `reference`, in each dtype that the table gives the first tensor.

    `args` are the API's inputs in order, leaving out those that are only written; a callable in
    place of them all makes them from the dtype. `reference` gets them too, with half types as
    float32, and returns every output and in-place tensor in order (None for a null pointer).
    """

    def __init__(self, api, reference, *args, dtypes=None):
        self.api, self.reference, self.args = apis.table()[api], reference, args
        first = next(param for param in self.api.params if param.kind in ("Tensor", "TensorList"))
        self.dtypes = dtypes or [
            getattr(torch, x.lower()) for x in first.dtypes if x not in UNCOMPARED
        ]

    def inputs(self, dtype):
        torch.manual_seed(0)
        made = self.args[0](dtype) if len(self.args) == 1 and callable(self.args[0]) else self.args
        return each(
            lambda x: x.draw(dtype) if isinstance(x, T) else dtype if x is DTYPE else x, made
        )


def each(function, value):
    if isinstance(value, list | tuple):
        return [each(function, item) for item in value]
    return function(value)


def widen(x):
    if isinstance(x, torch.Tensor):
        return x.float() if x.dtype in HALVES else x.clone()
    return torch.float32 if any(x is half for half in HALVES) else x


class Buffer:
    """A tensor on the device, optionally as a view with gaps, an offset and reversed axes."""

    def __init__(self, values, param, strided, cleanup, *, upload=True):
        values = values.detach().resolve_conj()
        strided = strided and param.strided
        reverse = list(range(values.ndim))[::-1]
        shape = [*values.shape[::-1], 2] if strided else values.shape
        self.storage = torch.zeros(shape, dtype=values.dtype)
        self.view = self.storage[..., 1].permute(reverse) if strided else self.storage
        self.view.copy_(values)
        self.size = self.storage.numel() * self.storage.element_size()
        self.address = acl.malloc(self.size)
        cleanup.callback(acl.call, "aclrtFree", self.address)
        if upload:
            self.copy(self.address, self.storage.data_ptr(), acl.HOST_TO_DEVICE)
        label = {2: "NC", 3: "NCL", 4: "NCHW", 5: "NCDHW"}.get(values.ndim)
        self.descriptor = acl.tensor(
            self.address, values.shape, name_of(values.dtype), strides=self.view.stride(),
            offset=self.view.storage_offset() if self.size else 0, storage=self.storage.numel(),
            label=label if label in param.formats else "ND",
        )  # fmt: skip

    def copy(self, to, source, kind):
        if self.size:
            acl.call("aclrtMemcpy", to, self.size, source, self.size, kind)

    def read(self):
        self.copy(self.storage.data_ptr(), self.address, acl.DEVICE_TO_HOST)
        return self.view


def scalar(param, value):
    narrow = {int: "int32" if "Int32" in param.dtypes else "float32", float: "float32"}
    wide = {int: "Int64", float: "Float64"}.get(type(value))
    return acl.scalar(value, None if wide is None or wide in param.dtypes else narrow[type(value)])


def describe(param, value):
    """The C argument for anything but a tensor."""
    if param.kind == "Scalar":
        return scalar(param, value)
    if param.kind == "ScalarList":
        items = [scalar(param, item) for item in value]
        return acl.create("ScalarList", acl.array(c.c_void_p, items), len(items))
    if param.kind != "Value":
        item = {"IntArray": c.c_int64, "FloatArray": c.c_float, "BoolArray": c.c_bool}[param.kind]
        return acl.create(param.kind, acl.array(item, value), len(value))
    if isinstance(value, torch.dtype):
        return c.c_int(acl.DTYPES[name_of(value)])
    return value.encode() if isinstance(value, str) else acl.VALUE_TYPES[param.c_type](value)


def emulate(api, inputs, outputs, strided=False):
    """Runs an API on PyTorch tensors; `outputs` give the shapes and dtypes of the pure outputs.

    Returns every output and in-place tensor.
    """
    api = apis.table()[api]
    inputs, outputs, arguments, written = iter(inputs), iter(outputs), [], []
    with ExitStack() as cleanup:
        for param in api.params:
            value = next(outputs if param.io == "out" else inputs)
            if value is None:
                argument = buffers = None
            elif param.kind in ("Tensor", "TensorList"):
                buffers = each(
                    lambda x, p=param: Buffer(x, p, strided, cleanup, upload=p.io != "out"), value
                )
                argument = each(lambda buffer: buffer.descriptor, buffers)
                if param.kind == "TensorList":
                    argument = acl.create("TensorList", acl.array(c.c_void_p, argument), len(value))
            else:
                argument = describe(param, value)
            if value is not None and param.kind != "Value":
                cleanup.callback(acl.call, f"aclDestroy{param.kind}", argument)
            arguments.append(argument)
            if param.io != "in":
                written.append(buffers)
        acl.run(api.name, *arguments)
        return each(lambda buffer: buffer and buffer.read(), written)


def assert_matches(got, want, dtype):
    if isinstance(want, list):
        for ours, theirs in zip(got, want, strict=True):
            assert_matches(ours, theirs, dtype)
    elif want is not None and not isinstance(want, Unchecked):
        want = (want.values if isinstance(want, Float32) else want).detach()
        tolerance = typical = 0.0
        if want.is_floating_point() or want.is_complex():
            tolerance = max(TOLERANCE.get(got.dtype, 1e-9), TOLERANCE.get(dtype, 0))
            typical = want[want.isfinite()].abs().double().mean().nan_to_num().item()
        torch.testing.assert_close(
            got.to(want.dtype), want, rtol=tolerance, atol=tolerance * typical, equal_nan=True
        )


class ReferenceTest(unittest.TestCase):
    """Makes a test of each item of `checks`."""

    checks = ()

    def __init_subclass__(cls):
        for index, check in enumerate(cls.checks):
            setattr(cls, f"test_{check.api.name}_{index}", lambda self, x=check: self.compare(x))

    def compare(self, check):
        for dtype in check.dtypes:
            inputs = check.inputs(dtype)
            want = check.reference(*each(widen, inputs))
            want = each(lambda x: x, [want] if len(check.api.results) == 1 else want)

            def blank(x, dtype=dtype):
                if isinstance(x, Float32) or x is None:
                    return x and x.values
                x = x.like if isinstance(x, Unchecked) else x
                return x.to(dtype) if dtype in HALVES and x.dtype == torch.float32 else x

            pure = [
                x for x, param in zip(want, check.api.results, strict=True) if param.io == "out"
            ]
            for strided in (False, True):
                with self.subTest(dtype=dtype, strided=strided):
                    got = emulate(check.api.name, inputs, each(blank, pure), strided)
                    assert_matches(got, want, dtype)
