"""Which files of a checkout's test/legacy_test run."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

# A file is left out if it, or a test file that it imports, names one of these.
DOWNLOADS = r"paddle\.dataset|\.datasets\b|\bdownload\b|\burllib\b|import requests"
STARTS_PROCESSES = (
    r"\bsubprocess\b|\bmultiprocessing\b|\bos\.(?:system|popen|fork)\b|\bsocket\b|\bDataLoader\b"
    r"|\bhttp\.server\b|distributed\.(?:launch|spawn)|\binit_parallel_env\b|\bfleet\.init\b"
)


@cache
def source_with_imports(path: Path) -> str:
    texts: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        if file not in texts and file.exists():
            texts[file] = re.sub(r"(?m)^\s*#.*", "", file.read_text(encoding="utf-8"))
            imported = re.findall(r"(?m)^\s*(?:from|import) (test_\w+)", texts[file])
            pending += [file.with_name(f"{name}.py") for name in imported]
    return "\n".join(texts.values())


def select(folder: Path, patterns: Sequence[str]) -> tuple[list[Path], dict[str, str]]:
    """The files that use OpTest and match a pattern, and those left out with the word to blame."""
    chosen, left_out = [], {}
    for path in sorted(folder.glob("test_*.py")):
        if patterns and not any(fnmatch(path.name, f"*{pattern}*") for pattern in patterns):
            continue
        source = source_with_imports(path)
        if not re.search(r"\bOpTest\b", source):
            continue
        if found := re.search(f"{DOWNLOADS}|{STARTS_PROCESSES}", source):
            left_out[path.name] = found[0]
        else:
            chosen.append(path)
    return chosen, left_out
