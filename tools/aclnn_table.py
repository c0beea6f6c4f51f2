"""Add APIs to csrc/cann/aclnn_table.json from a file of facts about CANN, or drop unused ones.

python -m tools.aclnn_table add FACTS.json aclnnSin aclnnCos
python -m tools.aclnn_table prune
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from tools.codegen import apis

PREDICATE = re.compile(r"aclnn((Eq|Ne|Lt|Le|Gt|Ge)(Scalar|Tensor)|Logical.*|Is[A-Z].*|Signbit)")


def parameter(fact: dict[str, Any], allowed: list[str] | None) -> dict[str, Any]:
    row = {"name": fact["name"], "type": fact["type"]}
    if "aclTensor" in fact["type"]:
        looks_written = not fact["type"].startswith("const") or re.search("[oO]ut$", fact["name"])
        row["io"] = fact.get("io", "out" if looks_written else "in")
    row |= {key: fact[key] for key in ("optional", "strided", "rank") if fact.get(key)}
    if "dtypes" in fact:
        known = [name for name in fact["dtypes"] if name in apis.DTYPES]
        row["dtypes"] = " ".join(name for name in known if allowed is None or name in allowed)
    if "formats" in fact:
        row["formats"] = " ".join(name for name in fact["formats"] if name in apis.FORMATS)
    return row


def entry(name: str, fact: dict[str, Any]) -> dict[str, Any]:
    """The source's dtypes concern the first tensor, which gets those that both lists have."""
    first = next((p for p in fact["params"] if "aclTensor" in p["type"]), None)
    row: dict[str, Any] = {key: fact[key] for key in ("doc", "source") if key in fact}
    if not fact.get("in_cann_8_1"):
        row["after_8_1"] = True
    if PREDICATE.fullmatch(name):
        row["predicate"] = True
    allowed = fact.get("source_dtypes")
    return row | {"params": [parameter(p, allowed if p is first else None) for p in fact["params"]]}


def write(table: dict[str, Any]) -> None:
    """One line per parameter, so that a correction is a one-line change."""
    rows = []
    for name, row in sorted(table.items()):
        head = json.dumps({key: value for key, value in row.items() if key != "params"})[1:-1]
        params = ",\n".join(f"  {json.dumps(param)}" for param in row["params"])
        rows.append(f'"{name}": {{{head}{", " * bool(head)}"params": [\n{params}\n]}}')
    apis.TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("add", help="add the named APIs")
    add.add_argument("facts", type=Path)
    add.add_argument("names", nargs="+")
    commands.add_parser("prune", help="drop the APIs that the emulator does not implement")
    options = parser.parse_args()

    table = json.loads(apis.TABLE.read_text())
    if options.command == "prune":
        emulated = apis.emulated()
        table = {name: row for name, row in table.items() if name.removeprefix("aclnn") in emulated}
    else:
        facts = json.loads(options.facts.read_text())
        for name in options.names:
            if name not in facts or "a2" not in facts[name].get("socs", ["a2"]):
                parser.error(f"{name} is not an API of Atlas A2")
            table.setdefault(name, entry(name, facts[name]))
    write(table)


if __name__ == "__main__":
    main()
