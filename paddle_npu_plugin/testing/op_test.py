"""A test case with the interface of Paddle's OpTest, which Paddle's wheel leaves out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray

import paddle_npu_plugin
from paddle_npu_plugin.testing.device import DeviceTest
from paddle_npu_plugin.testing.execution import Invocation, flatten, substitute
from paddle_npu_plugin.testing.values import TOLERANCE, Array, assert_close, bfloat16_bits

convert_float_to_uint16 = bfloat16_bits
# The numerical check moves each input along this many random directions.
DIRECTIONS = 4


def device_of(place: Any) -> str:
    if isinstance(place, str):
        return place
    if isinstance(place, paddle.CPUPlace):
        return "cpu"
    return f"{place.get_device_type()}:{place.get_device_id()}"


def named(values: dict[str, Any]) -> dict[str, Any]:
    """Paddle writes a list of tensors as (name, array) pairs; this gives each its own key."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        found |= dict(value) if isinstance(value, list) else {name: value}
    return found


class OpTest(DeviceTest):
    """Set these in `setUp`, then call `check_output_with_place` and `check_grad_with_place`.

    `python_api` gets the values of `inputs` in order, and `attrs` as keywords. Without it,
    `paddle._C_ops.<op_type>` gets both in order. A uint16 array stands for bfloat16.
    """

    op_type: str
    python_api: Callable[..., Any] | None = None
    inputs: dict[str, Any] = {}  # noqa: RUF012
    attrs: dict[str, Any] = {}  # noqa: RUF012
    outputs: dict[str, Any] = {}  # noqa: RUF012
    # Kernels that may run on the CPU. So may those that are not native in float64 or complex.
    allow_fallback: Collection[str] = ()

    def check_output(self, *args: Any, **options: Any) -> None:
        self.check_output_with_place("npu", *args, **options)

    def check_grad(self, *args: Any, **options: Any) -> None:
        self.check_grad_with_place("npu", *args, **options)

    def check_output_with_place(
        self,
        place: Any,
        atol: float | None = None,
        rtol: float | None = None,
        no_check_set: Collection[str] | None = None,
        check_dygraph: bool = True,
        check_static: bool = True,
        **_paddle_options: Any,
    ) -> None:
        """Compares the results on `place` with the CPU kernel's, and with `outputs`."""
        call, arrays = self._invocation()
        names = list(named(self.outputs))
        skipped = {i for i, name in enumerate(names) if name in (no_check_set or ())}
        expected = [Array.of(value) for value in named(self.outputs).values()]
        on_cpu = call.widened().eager("cpu")[0]
        for run in [call.eager] * check_dygraph + [call.static] * check_static:
            with self.on_device_only(self._allowed(arrays)):
                got = run(device_of(place))[0]
                for label, want, count in (
                    ("the CPU", on_cpu, None),
                    ("outputs", expected, len(names)),
                ):
                    assert_close(
                        [x for i, x in enumerate(got[:count]) if i not in skipped],
                        [x for i, x in enumerate(want) if i not in skipped],
                        rtol=rtol,
                        atol=atol,
                        precision=self._precision(arrays),
                        label=f"{self.op_type}, {run.__name__}, against {label},",
                    )

    def check_grad_with_place(
        self,
        place: Any,
        inputs_to_check: Sequence[str],
        output_names: str | Sequence[str],
        no_grad_set: Collection[str] | None = None,
        numeric_grad_delta: float = 1e-3,
        max_relative_error: float = 0.005,
        user_defined_grads: Sequence[NDArray[Any]] | None = None,
        user_defined_grad_outputs: Sequence[NDArray[Any]] | None = None,
        check_dygraph: bool = True,
        check_static: bool = True,
        **_paddle_options: Any,
    ) -> None:
        """Compares gradients with the CPU's and with `user_defined_grads` or finite differences."""
        call, arrays = self._invocation()
        checked = [name for name in arrays if name in inputs_to_check]
        unusable = set(inputs_to_check).difference(checked) | {*checked} & {*(no_grad_set or ())}
        self.assertFalse(unusable, "these are not inputs that get a gradient")
        results = list(named(self.outputs))
        call = replace(
            call,
            differentiated=[arrays[name] for name in checked],
            heads=[results.index(name) if results else 0 for name in flatten(output_names)],
            head_gradients=[Array.of(x) for x in user_defined_grad_outputs or ()] or None,
        )
        precision = self._precision(arrays)
        on_cpu = call.widened().eager("cpu", 1)[1]
        tolerance = max(max_relative_error, TOLERANCE[precision])
        for run in [call.eager] * check_dygraph + [call.static] * check_static:
            label = f"{self.op_type}, {run.__name__} gradient"
            with self.on_device_only(self._allowed(arrays)):
                got = run(device_of(place), 1)[1]
                assert_close(got, on_cpu, precision=precision, label=f"{label} against the CPU,")
            for name, gradient in zip(checked, got, strict=True):
                assert gradient is not None, f"{name} has no gradient"
                if user_defined_grads is None:
                    self._check_numerically(
                        call, arrays[name], gradient, numeric_grad_delta, tolerance
                    )
                else:
                    given = Array.of(user_defined_grads[list(inputs_to_check).index(name)]).values
                    want = Array(given, gradient.dtype)
                    assert_close([gradient], [want], rtol=tolerance, label=f"{label} of {name},")

    def _check_numerically(
        self, call: Invocation, x: Array, gradient: Array, delta: float, tolerance: float
    ) -> None:
        """Central differences of the CPU's forward kernel, in float64 where it has that."""
        has_double = "float64" in paddle_npu_plugin.kernels().get(self.op_type, {"float64": ""})

        def loss(step: NDArray[Any]) -> float:
            def moved(array: Array) -> Array:
                values = array.values + step if array is x else array.values
                if not (array.is_inexact and has_double):
                    return Array.of(values, array.widened().dtype)
                return Array.of(values, "complex128" if "complex" in array.dtype else "float64")

            results = replace(call, args=substitute(list(call.args), Array, moved)).eager("cpu")[0]
            heads = [result for i in call.heads or () if (result := results[i]) is not None]
            return sum(
                np.vdot(call.seed(0, i, y.values).values, y.values.astype(np.complex128)).real
                for i, y in enumerate(heads)
            )

        rng = np.random.default_rng(0)
        for _ in range(DIRECTIONS):
            real, imag = rng.choice([-1.0, 1.0], (2, *x.values.shape))
            direction = real + 1j * imag if "complex" in x.dtype else real
            numeric = (loss(delta * direction) - loss(-delta * direction)) / (2 * delta)
            analytic = np.vdot(gradient.values, direction).real
            scale = max(float(np.linalg.norm(gradient.values)), abs(numeric), 1e-3)
            self.assertLessEqual(
                abs(numeric - analytic),
                tolerance * scale,
                f"{self.op_type}: the gradient gives {analytic}, finite differences {numeric}",
            )

    def _invocation(self) -> tuple[Invocation, dict[str, Array]]:
        arrays = {k: Array.of(v) for k, v in named(self.inputs).items() if v is not None}
        args = [
            [arrays[part] for part, _ in value] if isinstance(value, list) else arrays.get(name)
            for name, value in self.inputs.items()
        ]
        # A function that is a class attribute must not get `self`.
        api = vars(self).get("python_api") or type(self).python_api
        if api is None:
            api = getattr(paddle._C_ops, self.op_type)
            return Invocation(api, [*args, *self.attrs.values()]), arrays
        return Invocation(api, args, dict(self.attrs)), arrays

    @staticmethod
    def _precision(arrays: dict[str, Array]) -> str:
        inexact = [array.dtype for array in arrays.values() if array.is_inexact]
        return max(inexact, key=TOLERANCE.__getitem__, default="float64")

    def _allowed(self, arrays: dict[str, Array]) -> set[str]:
        wide = {array.dtype for array in arrays.values()} & {"float64", "complex64", "complex128"}
        kernels = paddle_npu_plugin.kernels().items() if wide else ()
        hosted = (name for name, routes in kernels if any(routes.get(x) == "host" for x in wide))
        return {*self.allow_fallback, *hosted}
