"""The loop engine's paths for large views, which the operators' own small checks do not reach."""

import itertools
import unittest
from contextlib import ExitStack

import torch

from tests.emulator import acl
from tests.emulator.reference import Buffer, emulate, name_of
from tools.codegen import apis

DTYPES = (torch.uint8, torch.float16, torch.float32, torch.int64, torch.complex128)


def run_on_view(api, storage, view):
    """aclnn`api`(view(storage)), where the result is contiguous."""
    x = view(storage)
    with ExitStack() as cleanup:
        param = apis.table()[api].params[0]
        source, out = (Buffer(y, param, False, cleanup) for y in (storage, torch.zeros_like(x)))
        described = acl.tensor(
            source.address, x.shape, name_of(x.dtype), strides=x.stride(),
            offset=x.storage_offset(), storage=storage.numel(),
        )  # fmt: skip
        for descriptor in (source.descriptor, out.descriptor, described):
            cleanup.callback(acl.call, "aclDestroyTensor", descriptor)
        operands = (described, described, out.descriptor)
        acl.run(api, *(operands if api == "Mul" else (out.descriptor, described)))
        return out.read()


class TestEngine(unittest.TestCase):
    def compare(self, shape, view):
        for dtype in DTYPES:
            storage = torch.randint(0, 40, shape).to(dtype)
            with self.subTest(dtype=dtype, strides=view(storage).stride()):
                x = view(storage)
                self.assertTrue(torch.equal(run_on_view("InplaceCopy", storage, view), x))
                self.assertTrue(torch.equal(run_on_view("Mul", storage, view), x * x))

    def test_every_order_of_axes(self):
        for order in itertools.permutations(range(4)):
            self.compare([3, 1, 43, 70], lambda x, order=order: x.permute(order))

    def test_gaps_and_broadcasts(self):
        self.compare([90, 131], lambda x: x[:, 1::2])
        self.compare([90, 131], lambda x: x[3::2, 5:].t())
        self.compare([40, 33], lambda x: x.t()[:, None].expand(33, 5, 40))

    def test_every_float16_converts_exactly(self):
        halves = torch.arange(-(2**15), 2**15).short().view(torch.float16)
        between = (halves[:-1].float() + halves[1:].float()) / 2
        for x, dtype in ((halves, torch.float32), (between, torch.float16)):
            (got,) = emulate("InplaceCopy", [torch.zeros_like(x, dtype=dtype), x], [])
            torch.testing.assert_close(got, x.to(dtype), rtol=0, atol=0, equal_nan=True)

    def test_floats_truncate_and_wrap_into_narrow_integers(self):
        edges = [2.9, 255.5, 2**31 - 128, 2**31, 2**31 + 256, 2**32 + 512, 2**40 + 2**17, 2**60]
        x = torch.tensor(edges * 5) * torch.tensor([[1], [-1]])
        for dtype in (torch.int32, torch.int16, torch.uint8):
            (got,) = emulate("InplaceCopy", [torch.zeros_like(x, dtype=dtype), x], [])
            self.assertEqual(got.tolist(), x.long().to(dtype).tolist())
