"""What formulas are written in: symbolic tensors, numbers and conditions.

A formula takes a phi kernel's inputs and attributes in order, and returns its outputs:

    @formula
    def sin_grad(x: Tensor, dout: Tensor) -> Tensor:
        return dout * aclnn.Cos(x)

`if` works on attributes, on whether an optional input is present, and on the kernel's dtype.
Raise ValueError for attributes that are invalid, and NotImplementedError to use the host bridge.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, overload


class Undecided(Exception):
    """A formula has asked about a condition that this trace has not fixed."""


@dataclass
class _Trace:
    dtype: str = ""
    decisions: dict[str, bool] = field(default_factory=dict)


_trace = _Trace()


@contextmanager
def tracing(dtype: str, decisions: dict[str, bool]) -> Iterator[None]:
    _trace.dtype, _trace.decisions = dtype, decisions
    yield
    _trace.dtype, _trace.decisions = "", {}


def _decide(condition: str) -> bool:
    if condition not in _trace.decisions:
        raise Undecided(condition)
    return _trace.decisions[condition]


class _KernelType:
    """The dtype that Paddle chose the kernel by, named as in cann::DType."""

    @property
    def name(self) -> str:
        return _trace.dtype

    @property
    def is_complex(self) -> bool:
        return self.name.startswith("Complex")

    @property
    def is_half(self) -> bool:
        return self.name in ("Float16", "BFloat16")

    @property
    def is_narrow_float(self) -> bool:
        """float32 or a half type: all that most fused operators take."""
        return self.is_half or self.name == "Float32"

    @property
    def is_integral(self) -> bool:
        return "Int" in self.name or self.name == "Bool"


dtype = _KernelType()


def cpp(value: Number | float | str | list[Any]) -> str:
    """A host value as C++."""
    if isinstance(value, Number):
        return value.code
    if isinstance(value, list):
        return f"{{{', '.join(map(cpp, value))}}}"
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, float) and not math.isfinite(value):
        return "NAN" if math.isnan(value) else "-" * (value < 0) + "INFINITY"
    return str(value).lower()


def _number_operator(symbol: str, swap: bool = False) -> Callable[[Number, Any], Number]:
    def apply(self: Number, other: Any) -> Number:
        if isinstance(other, Tensor):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = self.real, other.real if isinstance(other, Number) else cpp(other)
        if swap:
            left, right = right, left
        return Number(
            f"(double({left}) / {right})" if symbol == "/" else f"({left} {symbol} {right})"
        )

    return apply


class Number:
    """An attribute, or a host expression over attributes. `code` is its C++."""

    def __init__(self, code: str, *, scalar: bool = False) -> None:
        self.code = code
        self.real = f"{code}.real()" if scalar else code

    def __bool__(self) -> bool:
        return _decide(self.real)

    def __neg__(self) -> Number:
        return Number(f"(-{self.real})")

    def apply(self, function: str, *others: Value) -> Number:
        """A function of <cmath>, such as "log"."""
        rest = "".join(f", {x.real if isinstance(x, Number) else cpp(x)}" for x in others)
        return Number(f"std::{function}({self.real}{rest})")

    def like(self, x: Tensor) -> Number:
        """As the kind of number that an input holds: truncated, if that is an integer."""
        return Number(f"Scalar({self.code}).as({x.name}.dtype)", scalar=True)

    __add__, __radd__ = _number_operator("+"), _number_operator("+", swap=True)
    __sub__, __rsub__ = _number_operator("-"), _number_operator("-", swap=True)
    __mul__, __rmul__ = _number_operator("*"), _number_operator("*", swap=True)
    __truediv__, __rtruediv__ = _number_operator("/"), _number_operator("/", swap=True)
    __lt__, __le__ = _number_operator("<"), _number_operator("<=")
    __gt__, __ge__ = _number_operator(">"), _number_operator(">=")
    __eq__, __ne__ = _number_operator("=="), _number_operator("!=")  # type: ignore[assignment]


Value = Number | float


def _comparison(api: str) -> Callable[[Tensor, Tensor | Value], Tensor]:
    return lambda x, y: Tensor(
        f"aclnn::{api}{'Tensor' if isinstance(y, Tensor) else 'Scalar'}", x, y
    )


class Tensor:
    """An input, whose `args` are empty, or the call of a C++ function that returns a tensor."""

    def __init__(self, name: str, *args: Any, dtype: str | None = None) -> None:
        self.name, self.args, self.dtype = name, args, dtype

    def __bool__(self) -> bool:
        if self.args:
            raise TypeError("a formula cannot branch on a tensor's values; use where()")
        return _decide(f"bool({self.name})")

    @property
    def shape(self) -> Number:
        if self.args:
            raise TypeError("only an input has a known shape")
        return Number(f"{self.name}.shape")

    def _sum(self, api: str, other: Tensor | Value) -> Tensor:
        if not isinstance(other, Tensor):
            return Tensor(f"aclnn::{api}s", self, other, 1)
        factored = other.args if other.name == "aclnn::Muls" else (other, 1)
        return Tensor(f"aclnn::{api}", self, *factored)

    def __add__(self, other: Tensor | Value) -> Tensor:
        return self._sum("Add", other)

    def __sub__(self, other: Tensor | Value) -> Tensor:
        return self._sum("Sub", other)

    def __rsub__(self, other: Value) -> Tensor:
        x, alpha = self.args if self.name == "aclnn::Muls" else (self, 1)
        return aclnn.Rsubs(x, other, alpha)

    def __mul__(self, other: Tensor | Value) -> Tensor:
        return aclnn.Mul(self, other) if isinstance(other, Tensor) else aclnn.Muls(self, other)

    def __truediv__(self, other: Tensor | Value) -> Tensor:
        return aclnn.Div(self, other) if isinstance(other, Tensor) else aclnn.Divs(self, other)

    def __rtruediv__(self, other: Value) -> Tensor:
        inverse = aclnn.Reciprocal(self)
        return inverse if not isinstance(other, Number) and other == 1 else inverse * other

    def __pow__(self, exponent: Value) -> Tensor:
        return aclnn.PowTensorScalar(self, exponent)

    def __neg__(self) -> Tensor:
        return aclnn.Neg(self)

    def __and__(self, other: Tensor) -> Tensor:
        return aclnn.LogicalAnd(self, other)

    def __or__(self, other: Tensor) -> Tensor:
        return aclnn.LogicalOr(self, other)

    def __invert__(self) -> Tensor:
        return aclnn.LogicalNot(self)

    __radd__, __rmul__ = __add__, __mul__
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("Lt", "Le", "Gt", "Ge"))
    __eq__, __ne__ = map(_comparison, ("Eq", "Ne"))  # type: ignore[assignment]


class _Aclnn:
    """`aclnn.Cos(x)` is the result of aclnnCos. An Inplace API leaves its argument unchanged."""

    def __getattr__(self, api: str) -> Callable[..., Tensor]:
        return lambda *args: Tensor(f"aclnn::{api}", *args)


aclnn = _Aclnn()


def available(api: str) -> Number:
    """Whether the CANN in use has an API that is newer than 8.1."""
    lookup = f'cann::find_symbol("aclnn{api}")'
    return Number(f"[] {{ static const bool found = {lookup}; return found; }}()")


def where(condition: Tensor, x: Tensor | Value, y: Tensor | Value) -> Tensor:
    """A number is cheapest as `x`, with a computed `y`."""
    if isinstance(x, Tensor) and isinstance(y, Tensor):
        return aclnn.SWhere(condition, x, y)
    if isinstance(y, Tensor):
        return Tensor("masked_fill", y, condition, x)
    if isinstance(x, Tensor):
        return aclnn.SWhere(condition, x, Tensor("full", [], y, Member(x, "dtype")))
    raise TypeError("where() needs a tensor on one side")


@dataclass(frozen=True, eq=False)
class Member:
    """`tensor.name` in C++, such as the dtype or shape of a computed tensor."""

    tensor: Tensor
    name: str


def cast(x: Tensor, to: str) -> Tensor:
    return Tensor("cast", x, Number(f"DType::{to}"), dtype=to)


def cast_like(x: Tensor, other: Tensor) -> Tensor:
    return Tensor("cast", x, Member(other, "dtype"), dtype=dtype.name)


def widen(x: Tensor) -> Tensor:
    """x in float32 where the kernel's dtype is a half type, for chains that would round badly."""
    return cast(x, "Float32") if dtype.is_half else x


class Retyped(Tensor):
    """A result whose own dtype replaces the one that Paddle's InferMeta gave the output."""

    def __init__(self, x: Tensor) -> None:
        super().__init__(x.name, *x.args, dtype=x.dtype)


def full_like(x: Tensor, value: Value) -> Tensor:
    return Tensor("full", Member(x, "shape"), value, Member(x, "dtype"))


def sum_to(x: Tensor, like: Tensor) -> Tensor:
    """Undoes the broadcast of `like`."""
    return Tensor("sum_to", x, Member(like, "shape"))


@dataclass(frozen=True)
class Formula:
    kernel: str
    function: Callable[..., Tensor | tuple[Tensor | None, ...]]
    input_types: dict[str, str]


FORMULAS: list[Formula] = []


@overload
def formula[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def formula[F: Callable[..., Any]](*kernels: str, **input_types: str) -> Callable[[F], F]: ...
def formula(*args: Any, **input_types: str) -> Any:
    """Registers a function as the kernel of its name, or as the named kernels.

    Keywords give the dtypes of inputs that differ from the kernel's, as in `condition="Bool"`.
    The kernel is native for each dtype that all its aclnn calls can take.
    """

    def register[F: Callable[..., Any]](function: F) -> F:
        for kernel in [name for name in args if isinstance(name, str)] or [function.__name__]:
            FORMULAS.append(Formula(kernel, function, input_types))
        return function

    return register(args[0]) if args and callable(args[0]) else register
