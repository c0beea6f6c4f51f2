"""The C++ that comes from the table of Paddle's kernel signatures."""

from dataclasses import dataclass

from tools.codegen.apis import ROOT

DIRECTORY = ROOT / "csrc/launch/signatures"
# The version that the kernels are written for. Under another, a kernel whose parameters differ in
# more than the width of their numbers goes to the host bridge.
REFERENCE_VERSION = "3.3.1"


@dataclass(frozen=True)
class Type:
    slot: str  # The npu::Slot that names it.
    paddle: str  # What Paddle passes.
    ours: str  # What our kernels take.


def _input(slot: str, paddle: str, ours: str) -> Type:
    return Type(slot, f"const {paddle}&", f"const {ours}&")


def _other_tensors(name: str) -> dict[str, Type]:
    """Kinds of tensor that our kernels see as Paddle's own classes."""
    phi = f"phi::{name}"
    return {
        name: _input("Other", phi, "phi::TensorBase"),
        f"{name}*": Type("OtherOut", f"{phi}*", "phi::TensorBase*"),
        f"vector<const_{name}*>": _input("Tensors", f"std::vector<const {phi}*>", "Tensors"),
    }


_DENSE_LIST = "std::vector<const phi::DenseTensor*>"
TYPES = {
    "DenseTensor": _input("Tensor", "phi::DenseTensor", "Tensor"),
    "optional<DenseTensor>": _input("OptionalTensor", "paddle::optional<phi::DenseTensor>", "Tensor"),
    "vector<const_DenseTensor*>": _input("Tensors", _DENSE_LIST, "Tensors"),
    "vector<const_TensorBase*>": _input("Tensors", "std::vector<const phi::TensorBase*>", "Tensors"),
    "optional<vector<const_DenseTensor*>>": _input("OptionalTensors", f"paddle::optional<{_DENSE_LIST}>", "Tensors"),
    "optional<SelectedRows>": _input("OptionalRows", "paddle::optional<phi::SelectedRows>", "phi::TensorBase"),
    **_other_tensors("TensorArray"),
    **_other_tensors("SelectedRows"),
    **_other_tensors("SparseCooTensor"),
    **_other_tensors("SparseCsrTensor"),
    "bool": Type("Bool", "bool", "bool"),
    "int": Type("Int", "int", "int64_t"),
    "long": Type("Long", "int64_t", "int64_t"),
    "float": Type("Float", "float", "double"),
    "double": Type("Double", "double", "double"),
    "DataType": Type("DataType", "phi::DataType", "DType"),
    "string": _input("String", "std::string", "std::string"),
    "Scalar": _input("Scalar", "phi::Scalar", "Scalar"),
    "IntArray": _input("IntArray", "phi::IntArray", "Ints"),
    "vector<bool>": _input("Bools", "std::vector<bool>", "Ints"),
    "vector<int>": _input("Ints", "std::vector<int>", "Ints"),
    "vector<long>": _input("Longs", "std::vector<int64_t>", "Ints"),
    "vector<float>": _input("Floats", "std::vector<float>", "std::vector<double>"),
    "vector<double>": _input("Doubles", "std::vector<double>", "std::vector<double>"),
    "vector<string>": _input("Strings", "std::vector<std::string>", "std::vector<std::string>"),
    "vector<Scalar>": _input("Scalars", "std::vector<phi::Scalar>", "std::vector<Scalar>"),
    "DenseTensor*": Type("Output", "phi::DenseTensor*", "Output"),
    "vector<DenseTensor*>": Type("Outputs", "std::vector<phi::DenseTensor*>", "const Outputs&"),
}  # fmt: skip


@dataclass(frozen=True)
class Signature:
    name: str
    dtypes: tuple[str, ...]
    types: tuple[Type, ...]

    @property
    def ours(self) -> list[str]:
        return [part.ours for part in self.types]


def read(version: str) -> dict[str, Signature]:
    rows = (line.split() for line in (DIRECTORY / f"paddle-{version}.txt").read_text().splitlines())
    return {
        name: Signature(name, tuple(dtypes.split(",")), tuple(TYPES[part] for part in types))
        for name, dtypes, *types in rows
    }


def declarations(signatures: dict[str, Signature]) -> str:
    body = "".join(
        f"using {name}_ = void({', '.join(signature.ours)});\n"
        for name, signature in signatures.items()
    )
    return f'#pragma once\n#include "launch/output.h"\nnamespace npu::signatures {{\n{body}}}\n'


def thunks(signatures: dict[str, Signature], reference: dict[str, Signature]) -> str:
    """Eager mode calls a bare function pointer, so each (kernel, dtype) needs one of its own."""
    shapes: dict[tuple[Type, ...], int] = {}
    text = ""
    pairs: list[str] = []
    for signature in signatures.values():
        if signature.types not in shapes:
            shape = shapes[signature.types] = len(shapes)
            text += (
                f"using T{shape} = Thunks<{', '.join(part.paddle for part in signature.types)}>;\n"
            )
            slots = ", ".join(f"Slot::{part.slot}" for part in signature.types)
            text += f"constexpr Slot s{shape}[] = {{{slots}{', ' * bool(slots)}Slot::End}};\n"
        shape = shapes[signature.types]
        fits = signature.name in reference and reference[signature.name].ours == signature.ours
        for dtype in signature.dtypes:
            pairs.append(
                f'{{"{signature.name}", phi::DataType::{dtype.upper()}, s{shape}, '
                f"reinterpret_cast<void*>(&T{shape}::call<{len(pairs)}>), {fits:d}}},\n"
            )
    return f"""#include "launch/thunks.h"
namespace npu {{
namespace {{\n{text}}}
const Pair kPairs[] = {{\n{"".join(pairs)}}};
const size_t kPairCount = {len(pairs)};
}}
"""
