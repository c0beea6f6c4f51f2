"""Reads the table of the aclnn APIs that the project uses."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "csrc/cann/aclnn_table.json"

# CANN's name for each dtype, and that of cann::DType.
DTYPES = {
    "BOOL": "Bool",
    "INT8": "Int8",
    "INT16": "Int16",
    "INT32": "Int32",
    "INT64": "Int64",
    "UINT8": "UInt8",
    "UINT16": "UInt16",
    "UINT32": "UInt32",
    "UINT64": "UInt64",
    "FLOAT16": "Float16",
    "BF16": "BFloat16",
    "FLOAT": "Float32",
    "DOUBLE": "Float64",
    "COMPLEX64": "Complex64",
    "COMPLEX128": "Complex128",
}
# Where an API lacks a dtype, the launch layer converts to the first of these that it takes.
# Each holds every value of the narrower type.
WIDENINGS = {
    "Float16": ("Float32",),
    "BFloat16": ("Float32",),
    "Bool": ("UInt8", "Int8", "Int32", "Int64", "Float32"),
    "Int8": ("Int32", "Int64", "Float32"),
    "UInt8": ("Int32", "Int64", "Float32"),
    "Int16": ("Int32", "Int64", "Float32"),
    "UInt16": ("Int32", "Int64", "Float32"),
    "Int32": ("Int64",),
    "UInt32": ("Int64",),
}
FORMATS = ("ND", "NC", "NCL", "NCHW", "NHWC", "NCDHW", "NDHWC")
# The C++ type that stands for each kind of descriptor, in the plugin and the emulator alike.
DESCRIPTORS = {
    "Tensor": "const Tensor&",
    "TensorList": "const Tensors&",
    "Scalar": "const Scalar&",
    "ScalarList": "const std::vector<Scalar>&",
    "IntArray": "const Ints&",
    "FloatArray": "const std::vector<double>&",
    "BoolArray": "const Ints&",
}


@dataclass(frozen=True)
class Param:
    name: str
    c_type: str
    io: str
    optional: bool
    strided: bool
    rank: tuple[int, int]
    dtypes: tuple[str, ...]
    formats: tuple[str, ...]

    @staticmethod
    def parse(row: dict[str, Any]) -> "Param":
        """What the table leaves out is unknown: such a tensor must be present and contiguous."""
        low, high = row.get("rank", (0, 8))
        return Param(
            name=row["name"],
            c_type=row["type"],
            io=row.get("io", "in"),
            optional=row.get("optional", False),
            strided=row.get("strided", False),
            rank=(low, high),
            dtypes=tuple(DTYPES[name] for name in row.get("dtypes", " ".join(DTYPES)).split()),
            formats=tuple(row.get("formats", "ND").split()),
        )

    @property
    def kind(self) -> str:
        """The cann::ParamType."""
        name = self.c_type.removeprefix("const ").removeprefix("acl").removesuffix("*")
        return name if name in DESCRIPTORS else "Value"

    @property
    def cpp_type(self) -> str:
        if self.kind != "Value":
            return DESCRIPTORS[self.kind]
        if "char" in self.c_type:
            return "const char*"
        named = {"aclDataType": "DType", "float": "double", "double": "double", "bool": "bool"}
        return named.get(self.c_type, "int64_t")


@dataclass(frozen=True)
class Api:
    name: str  # Without the aclnn prefix.
    params: tuple[Param, ...]
    predicate: bool

    @property
    def results(self) -> list[Param]:
        return [param for param in self.params if param.io != "in"]

    @property
    def makes_result(self) -> bool:
        """Whether a call may leave out the last argument and get a temporary."""
        last = self.params[-1]
        return self.results == [last] and (last.kind, last.io) == ("Tensor", "out")


@cache
def table() -> dict[str, Api]:
    rows = json.loads(TABLE.read_text())
    found = (
        Api(name[5:], tuple(map(Param.parse, row["params"])), row.get("predicate", False))
        for name, row in rows.items()
    )
    return {api.name: api for api in found}


def emulated() -> list[str]:
    """The APIs that csrc/emulator/ops defines, each as `Work Name(...)`."""
    sources = sorted((ROOT / "csrc/emulator/ops").rglob("*.cc"))
    pattern = re.compile(r"^Work ([A-Z]\w*)\(", re.MULTILINE)
    return [name for source in sources for name in pattern.findall(source.read_text())]
