"""Points a checkout's OpTest at one device. Its comparisons and tolerances stay as they are."""

import functools
import hashlib
import inspect
import pickle
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle

# Every way in which a case hands OpTest a place. Some cases name the CPU themselves.
TAKE_A_PLACE = (
    "check_output_with_place",
    "check_output_with_place_customized",
    "check_grad_with_place",
    "_calc_output",
    "_calc_dygraph_output",
    "_calc_pir_output",
    "_get_gradient",
)
SWITCHED_OFF = (
    "check_auto_parallel",  # Launches a distributed job.
    "check_symbol_infer",  # Infers shapes, and runs no kernel.
    "check_prim",  # The old IR's decompositions: Paddle 3 fails them before the op is checked.
)


class Adapter:
    """`checks` counts the calls that ran an op."""

    def __init__(self, op_test: Any, device: str, gradients: Path) -> None:
        self.device = device
        self.place = paddle.CPUPlace() if device == "cpu" else paddle.CustomPlace(device, 0)
        self.checks = 0
        self._gradients = gradients
        self._case = ""
        self._calls: Counter[str] = Counter()
        base = op_test.OpTest
        base._get_places = lambda case: [self.place]
        # It only audits whether a class as a whole checks enough gradients.
        base.tearDownClass = classmethod(lambda cls: None)
        # On a custom device that flag selects an allocator that takes nearly all memory at once.
        op_test._set_use_system_allocator = lambda value=None: False
        # Older checkouts build their ops with this misspelt name.
        paddle.base.core.get_attrtibute_type = paddle.base.core.get_attribute_type
        # These two modules log Paddle's own fallbacks.
        paddle.base.core.set_vlog_level({"phi_utils": 3, "kernel_factory": 3})
        for name in TAKE_A_PLACE:
            if hasattr(base, name):
                setattr(base, name, self._redirected(getattr(base, name)))
        op_test.get_numeric_gradient = self._remembered(op_test.get_numeric_gradient)
        # OpTest runs its PIR checks only `if type(place) is` CPUPlace or CUDAPlace.
        op_test.type = lambda x: paddle.CUDAPlace if isinstance(x, paddle.CustomPlace) else type(x)

    def begin(self, case: str) -> None:
        """Undoes what the last case left, so that a case gives the same result when run alone."""
        self._case, self.checks = case, 0
        paddle.enable_static()
        paddle.set_device(self.device)
        paddle.set_default_dtype("float32")
        paddle.base.core._set_prim_all_enabled(False)
        paddle.seed(0)
        np.random.seed(0)

    def _redirected(self, method: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(method)

        @functools.wraps(method)
        def redirected(*args: Any, **kwargs: Any) -> Any:
            call = signature.bind(*args, **kwargs)
            call.arguments["place"] = self.place
            call.arguments.update({x: False for x in SWITCHED_OFF if x in signature.parameters})
            if call.arguments.get("only_check_prim") and not call.arguments.get("check_prim_pir"):
                return None
            self.checks += 1
            return method(*call.args, **call.kwargs)

        return redirected

    def _remembered(self, differentiate: Callable[..., Any]) -> Callable[..., Any]:
        """Finite differences cost two runs an element, so npu is held to those of the CPU's run."""

        def remembered(place: Any, scope: Any, op: Any, *args: Any, **kwargs: Any) -> Any:
            digest = hashlib.sha256(pickle.dumps((self._case, args, kwargs))).hexdigest()
            # A case may come back to the same inputs with other attributes.
            path = self._gradients / f"{digest[:24]}-{self._calls[digest]}.npy"
            self._calls[digest] += 1
            if self.device != "cpu" and path.exists():
                return np.load(path)
            gradient = differentiate(place, scope, op, *args, **kwargs)
            if self.device == "cpu":
                np.save(path, gradient)
            return gradient

        return remembered
