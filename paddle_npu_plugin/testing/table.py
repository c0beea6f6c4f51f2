"""Tests as rows: each compares a Paddle API on npu and the CPU in every dtype of its kernel."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

import paddle_npu_plugin
from paddle_npu_plugin.testing.device import DeviceTest
from paddle_npu_plugin.testing.execution import Invocation, Results, substitute
from paddle_npu_plugin.testing.values import HALVES, TOLERANCE, Array, assert_close
from paddle_npu_plugin.testing.versions import skip_before_3_3

GRADIENTS = (("_grad",), ("_double_grad", "_grad_grad"), ("_triple_grad",))
routes = cache(paddle_npu_plugin.kernels)


@dataclass(frozen=True)
class Rand:
    """A tensor of uniform values in low..high, in the case's dtype unless it names its own."""

    shape: Sequence[int]
    low: float = -2
    high: float = 2
    dtype: str | None = None

    def draw(self, dtype: str, rng: np.random.Generator) -> Array:
        dtype = self.dtype or dtype
        if dtype == "bool":
            return Array.of(rng.random(self.shape) < 0.5)
        if "int" in dtype:
            low = math.ceil(max(self.low, 0) if dtype.startswith("u") else self.low)
            return Array.of(
                rng.integers(low, max(int(self.high), low), self.shape, endpoint=True), dtype
            )
        real, imag = rng.uniform(self.low, self.high, (2, *self.shape))
        return Array.of(real + 1j * imag if "complex" in dtype else real, dtype)


@dataclass(frozen=True)
class Case:
    """`api(*args, **kwargs)`, which must reach `kernel`. Rand and Array arguments are tensors.

    An argument that is `Case.DTYPE` is the name of the dtype under test.
    """

    DTYPE: ClassVar[Any] = type("Dtype", (), {})()

    kernel: str
    api: Callable[..., Any]
    args: Sequence[Any] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    # By default those in which the kernel is native.
    dtypes: Collection[str] | None = None
    # The highest gradient to compare; by default the highest that has a kernel in the dtype.
    order: int | None = None
    # A lower one for complex dtypes, where the CPU's higher gradients lack conjugates.
    complex_order: int | None = None
    # What the CPU runs in place of `api`, where it has no such kernel or a wrong one.
    reference: Callable[..., Any] | None = None
    # Also run `api`, in the first dtype, on views and in the static executor.
    views: bool = True
    static: bool = True
    # Why Paddle before 3.3 cannot run the row, other than that it lacks the kernel.
    before_3_3: str | None = None

    def invocation(self, dtype: str, name: str | None = None) -> Invocation:
        rng = np.random.default_rng(zlib.crc32(self.kernel.encode()))
        drawn = substitute((list(self.args), self.kwargs), Rand, lambda x: x.draw(dtype, rng))
        args, kwargs = substitute(drawn, type(self.DTYPE), lambda _: name or dtype)
        return Invocation(self.api, args, kwargs)

    def family(self, order: int) -> list[str]:
        suffixes = ["", *(suffix for group in GRADIENTS[:order] for suffix in group)]
        return [self.kernel + suffix for suffix in suffixes]

    def highest_order(self, dtype: str) -> int:
        if dtype not in TOLERANCE:
            return 0
        present = [any(dtype in routes().get(self.kernel + x, {}) for x in xs) for xs in GRADIENTS]
        highest = [*present, False].index(False)
        if self.complex_order is not None and "complex" in dtype:
            return min(self.complex_order, highest)
        return highest if self.order is None else min(self.order, highest or self.order)


def _test_of(case: Case) -> Callable[[CaseTable], None]:
    def test(self: CaseTable) -> None:
        self.check(case)

    reason = case.before_3_3 if case.kernel in routes() else f"gives npu no {case.kernel} kernel"
    return skip_before_3_3(reason)(test) if reason else test


class CaseTable(DeviceTest):
    """Makes a test of each item of `cases`."""

    cases: ClassVar[Sequence[Case]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for index, case in enumerate(cls.__dict__.get("cases", ())):
            setattr(cls, f"test_{case.kernel}_{index}", _test_of(case))

    def check(self, case: Case) -> None:
        native = [name for name, route in routes()[case.kernel].items() if route == "native"]
        dtypes = case.dtypes or [name for name in native if not name.startswith("float8")]
        self.assertTrue(dtypes, f"{case.kernel} is native in no dtype")
        for index, dtype in enumerate(sorted(dtypes, key=lambda name: (name != "float32", name))):
            with self.subTest(dtype=dtype):
                self._check_dtype(case, dtype, thorough=index == 0)

    def _check_dtype(self, case: Case, dtype: str, *, thorough: bool) -> None:
        call, order = case.invocation(dtype), case.highest_order(dtype)
        reference = case.invocation(dtype, name="float32" if dtype in HALVES else dtype)
        want = replace(reference, api=case.reference or case.api).widened().eager("cpu", order)
        runs: dict[str, Callable[[], list[Results]]] = {"eager": lambda: call.eager("npu", order)}
        if thorough and case.views:
            runs["views"] = lambda: call.eager("npu", order, views=True)
        if thorough and case.static:
            runs["static"] = lambda: call.static("npu", min(order, 1))
        # Other kernels that the API happens to use have tests of their own.
        own = [name for name in case.family(order) if routes().get(name, {}).get(dtype) == "native"]
        for label, run in runs.items():
            with self.on_device_only(allow=routes().keys() - own) as seen:
                for step, (ours, theirs) in enumerate(zip(run(), want, strict=label != "static")):
                    assert_close(ours, theirs, precision=dtype, label=f"{label}, order {step},")
            if label == "eager" and case.kernel in own:
                self.assertIn(
                    (case.kernel, dtype), seen.kernels, "the API did not reach the kernel"
                )
