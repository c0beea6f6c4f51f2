"""Write, for `paddle-npu ops`, the aclnn APIs that each native kernel can call.

The build compiles each function and table into a section of its own, so the relocations of the
kernels' object files are their call graph.
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

SECTION = re.compile(r"Relocation section '\.rela(\S+)'")
SECTION_PREFIX = re.compile(r"^\.(text|data\.rel(\.ro)?(\.local)?)\.((unlikely|startup)\.)?(?=_Z)")
ENTRY = re.compile(r"_ZN3npu\d+kernel_entry_(\w+)ERNS_4CallE")
WRAPPER = re.compile(r"_ZN3npu5aclnn(\d+)(\w+)")
# copy() calls flip() only for a reversed view; following that would list Flip for every kernel.
COPY, FLIP = "_ZN3npu4copyE", "_ZN3npu4flipE"

Node = tuple[int, str]  # The object file, or -1 for a global symbol; and the symbol.


def call_graph(readelf: str, objects: list[Path]) -> dict[Node, set[Node]]:
    graph: dict[Node, set[Node]] = defaultdict(set)
    for index, path in enumerate(objects):

        def node(name: str, index: int = index) -> Node:
            symbol = SECTION_PREFIX.sub("", name).removesuffix(".localalias")
            is_local = "_GLOBAL__N_" in symbol or symbol.startswith("_ZN3npuL") or "." in symbol
            return index if is_local else -1, symbol

        caller = None
        for line in subprocess.check_output([readelf, "-rW", path], text=True).splitlines():
            if header := SECTION.match(line):
                caller = node(header[1]) if SECTION_PREFIX.match(header[1]) else None
            elif caller and len(fields := line.split()) > 4 and fields[2].startswith("R_"):
                callee = node(fields[4])
                if not (caller[1].startswith(COPY) and callee[1].startswith(FLIP)):
                    graph[caller].add(callee)
    return graph


def apis_behind(start: Node, graph: dict[Node, set[Node]]) -> list[str]:
    seen, pending = {start}, [start]
    while pending:
        fresh = graph.get(pending.pop(), set()) - seen
        seen |= fresh
        pending += fresh
    wrappers = filter(None, (WRAPPER.match(symbol) for _, symbol in seen))
    return sorted({f"aclnn{match[2][: int(match[1])]}" for match in wrappers})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readelf")
    parser.add_argument("output", type=Path)
    parser.add_argument("objects", nargs="+", type=Path)
    options = parser.parse_args()
    graph = call_graph(options.readelf, options.objects)
    entries = {match[1]: node for node in graph if (match := ENTRY.fullmatch(node[1]))}
    found = {kernel: apis_behind(node, graph) for kernel, node in sorted(entries.items())}
    options.output.write_text(json.dumps(found))


if __name__ == "__main__":
    main()
