"""Write csrc/launch/signatures/paddle-VERSION.txt for the Paddle that is installed.

Paddle calls kernels through a reinterpret_cast, and its headers omit some of them. The mangled
name of each CPU kernel gives its exact signature. Kernels that have no CPU version are listed in
device_only.txt, and take theirs from the wheel's headers, or else from the exported C++ API
function that calls them.
"""

import ctypes
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from tools.codegen.signatures import DIRECTORY, TYPES

HERE = Path(__file__).parent
HALVES = {"float16", "bfloat16"}
SPELLINGS = [
    (r"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "string"),
    (r"paddle::experimental::(\w+)Base<phi::DenseTensor>", r"\1"),
    (r"\b(phi|std|paddle|common)::", ""),
    (r", allocator<[^<>]*> ?", ""),
    (r"\bint64_t\b", "long"),
    (r"\bMetaTensor\b", "DenseTensor"),
    (r"vector<(?:const (\w+)|(\w+) const)\*>", r"vector<const_\1\2*>"),
    (r"\bconst\b|&|\s", ""),
]


def spell(cpp_type: str) -> str:
    for pattern, replacement in SPELLINGS:
        cpp_type = re.sub(pattern, replacement, cpp_type)
    return cpp_type


def split(parameters: str) -> list[str]:
    """Splits at the commas outside angle brackets, and drops the device context."""
    parts, depth = [""], 0
    for char in parameters:
        depth += (char == "<") - (char == ">")
        if char == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return parts[1:]


def registry(paddle_root: Path) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        library, listing = Path(scratch, "dump.so"), Path(scratch, "registry.tsv")
        flags = ["-std=c++17", "-shared", "-fPIC", "-w", "-DPADDLE_WITH_CUSTOM_DEVICE"]
        paths = [f"-I{paddle_root}/include", f"-I{paddle_root}/include/third_party"]
        source = HERE / "dump_registry.cc"
        libraries = [f"-L{paddle_root}/libs", "-lphi_core", "-lcommon"]
        subprocess.run(["c++", *flags, *paths, source, "-o", library, *libraries], check=True)
        ctypes.CDLL(str(library)).dump_registry(bytes(listing))
        return [line.split("\t") for line in listing.read_text().splitlines()]


def declared(header: Path, function: str) -> list[str]:
    source = re.sub(r"//.*|/\*[\s\S]*?\*/", "", header.read_text())
    match = re.search(rf"void {function}\(([^)]*)\)", source)
    if not match:
        raise LookupError(f"{header} does not declare {function}")
    # An InferMeta function has its kernel's parameters, less the device context.
    parameters = match[1] if "Context" in match[1] else f",{match[1]}"
    return [spell(re.sub(r"\w+(\s+UNUSED)?\s*$", "", part)) for part in split(parameters)]


def exported(library: Path, function: str) -> list[str]:
    """An API function passes its arguments on unchanged, and has a pointer for each output."""
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True)
    match = re.search(rf"experimental::{function}\((.*Tensor\*.*)\)", symbols)
    if not match:
        raise LookupError(f"{library} does not export {function}")
    parts = [spell(part).replace("Tensor", "DenseTensor") for part in split("," + match[1])]
    return [part for part in parts if "*" not in part] + ["DenseTensor*"] * match[1].count("*")


def main() -> None:
    os.environ["CUSTOM_DEVICE_ROOT"] = ""
    import paddle

    root = Path(paddle.__file__).parent
    types: dict[str, list[str]] = {}
    dtypes: dict[str, set[str]] = defaultdict(set)
    for name, backend, layout, dtype, symbol in registry(root):
        if layout == "STRIDED" or "VariadicCompute(" not in symbol:
            continue
        parameters = list(map(spell, split(symbol.rpartition("VariadicCompute(")[2][:-1])))
        if backend == "CUSTOM":
            types.setdefault(name, parameters)
        elif backend == "CPU":
            types[name] = parameters
            dtypes[name] |= {dtype, *HALVES} if dtype == "float32" else {dtype}
    # Paddle fails at import if a kernel has a dtype that none of its own has.
    known = set().union(*dtypes.values())
    left_out: set[str] = set()
    for line in (HERE / "device_only.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            name, header, function, *listed = line.split()
            try:
                if name.removesuffix("_grad") in left_out:
                    raise LookupError("so is its forward kernel")
                if header == "api":
                    types[name] = exported(root / "libs/libphi_core.so", function)
                elif name not in types:
                    types[name] = declared(root / "include/paddle/phi/kernels" / header, function)
                dtypes[name] |= known.intersection(listed)
            except (LookupError, FileNotFoundError) as error:
                left_out.add(name)
                print(f"{name} is left out: {error}")
    lines = [
        f"{name} {','.join(sorted(dtypes[name]))} {' '.join(types[name])}\n"
        for name in sorted(dtypes)
        if all(part in TYPES for part in types[name])
    ]
    (DIRECTORY / f"paddle-{paddle.__version__}.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
