"""Check, by compiling, all that csrc/cann declares against the headers of a CANN installation.

    python -m tools.check_cann_headers $ASCEND_HOME_PATH/include [MORE_FOLDERS ...]

Each folder is searched, with those below it, so source checkouts of CANN work too. Our
declarations are compiled inside a namespace beside CANN's, and compared one by one.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.codegen import aclnn, apis

OURS = [apis.ROOT / "csrc/cann" / name for name in ("acl.h", "acl_tools.h", "hccl.h")]
THEIRS = ("acl/acl.h", "acl/acl_prof.h", "aclnn/acl_meta.h", "opdev/op_errno.h", "hccl/hccl.h")
# Our types stand for CANN's types of the same name. The const of a pointee is no part of the ABI,
# and differs between CANN's releases.
COMPARISON = """
#include <cstddef>
#include <type_traits>
template <class T> struct Theirs { using type = T; };
template <class T> struct Theirs<const T> : Theirs<T> {};
template <class T> struct Theirs<T*> { using type = typename Theirs<T>::type*; };
template <class R, class... A> struct Theirs<R(A...)> {
  using type = typename Theirs<R>::type(typename Theirs<A>::type...);
};
template <class A, class B>
constexpr bool same = std::is_same_v<typename Theirs<A>::type, typename Theirs<B>::type>;
"""


def headers_below(folders: list[Path]) -> list[Path]:
    """Shallow files first: deep ones are tests' stubs and copies."""
    found = (
        Path(root, name) for top in folders for root, _, names in os.walk(top) for name in names
    )
    headers = (path for path in found if path.suffix == ".h" and "tests" not in path.parts)
    return sorted(headers, key=lambda path: len(path.parts))


def assertion(condition: str, name: str) -> str:
    return f'static_assert({condition}, "{name} differs");'


def runtime_checks(source: str) -> Iterator[str]:
    for kind, name in re.findall(r"^(enum|struct) (\w+)", source, re.M):
        yield f"template <> struct Theirs<ours::{name}> {{ using type = ::{name}; }};"
        body = re.search(rf"{kind} {name} {{(.*?)}};", source, re.S)
        if body:
            yield assertion(f"sizeof(ours::{name}) == sizeof(::{name})", name)
    for name, body in re.findall(r"^struct (\w+) {(.*?)};", source, re.M | re.S):
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            yield assertion(
                f"offsetof(ours::{name}, {field}) == offsetof(::{name}, {field})", field
            )
            yield assertion(
                f"same<decltype(ours::{name}::{field}), decltype(::{name}::{field})>", field
            )
    for name in re.findall(r"^using (\w+) =", source, re.M):
        yield assertion(f"same<ours::{name}, ::{name}>", name)
    for name in re.findall(r"\b([A-Z][A-Z0-9_]+) =", source):
        yield assertion(f"(long long)ours::our_{name} == (long long)({name})", name)
    for name in re.findall(r"\b((?:acl|Hccl)\w+)\(", source):
        yield assertion(f"same<decltype(ours::{name}), decltype(::{name})>", name)


def compile_errors(source: str, include_folders: list[Path]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as file:
        file.write(source)
        file.flush()
        paths = [f"-I{folder}" for folder in dict.fromkeys(include_folders)]
        command = [
            os.environ.get("CXX", "c++"),
            "-std=c++17",
            "-fsyntax-only",
            "-w",
            *paths,
            file.name,
        ]
        output = subprocess.run(command, capture_output=True, text=True).stderr
    return re.findall(r"error: (?:static assertion failed: )?(.*)", output)


def check_runtime(included: str, include_folders: list[Path]) -> tuple[int, list[str]]:
    source = "".join(path.read_text() for path in OURS)
    source = re.sub(r'^#.*|//.*|^extern "C" {|^}(?!;).*', "", source, flags=re.M)
    checks = list(runtime_checks(source))
    # CANN defines many constants as macros, which no namespace hides.
    renamed = re.sub(r"\b((?:ACL|HCCL|COMM)[A-Z0-9_]+)\b", r"our_\1", source)
    text = f"{included}{COMPARISON}namespace ours {{{renamed}}}\n" + "\n".join(checks)
    return len(checks), compile_errors(text, include_folders)


def check_operators(names: list[str], header: Path, include_folders: list[Path]) -> list[str]:
    text = f'#include "{header}"\n{COMPARISON}'
    for api in map(apis.table().__getitem__, names):
        text += f"namespace ours {{ {aclnn.phase_one(api)}; {aclnn.phase_two(api)}; }}\n"
        for name in (f"aclnn{api.name}GetWorkspaceSize", f"aclnn{api.name}"):
            text += assertion(f"same<decltype(ours::{name}), decltype(::{name})>", name) + "\n"
    return compile_errors(text, [header.parent, *include_folders])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    headers = headers_below(parser.parse_args().folders)

    def locate(name: str) -> Path | None:
        return next((path for path in headers if path.match(name)), None)

    runtime = [path for name in THEIRS if (path := locate(name))]
    if not runtime:
        parser.error("found no acl/acl.h in these folders")
    support = [*runtime, *filter(None, map(locate, ("aclnn_util.h", "hccl/hccl_types.h")))]
    include_folders = [folder for path in support for folder in path.parents[:2]]
    count, problems = check_runtime("".join(f'#include "{x}"\n' for x in runtime), include_folders)

    wanted, declared_in = set(apis.emulated()), {}
    for header in (path for path in headers if path.name.startswith("aclnn_")):
        names = re.findall(r"\baclnn(\w+)GetWorkspaceSize\s*\(", header.read_text(errors="replace"))
        if found := wanted.intersection(names):
            declared_in[header] = sorted(found)
            wanted -= found
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for errors in pool.map(
            lambda x: check_operators(declared_in[x], x, include_folders), declared_in
        ):
            problems += errors

    rows = json.loads(apis.TABLE.read_text())
    for name in sorted(wanted):
        newer = " (it came after CANN 8.1)" * rows[f"aclnn{name}"].get("after_8_1", False)
        print(f"not in these headers: aclnn{name}{newer}")
    print(*(f"MISMATCH: {problem}\n" for problem in problems), sep="", end="")
    checked = sum(map(len, declared_in.values()))
    print(f"{count} runtime checks and {checked} operators: {len(problems)} mismatches")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
