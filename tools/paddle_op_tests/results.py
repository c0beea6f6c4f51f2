"""What is kept between runs."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path

from tools.paddle_op_tests.selection import source_with_imports

# The name that an import failure is recorded under.
IMPORT = "(import)"


@dataclass
class Outcome:
    """`status` is passed, failed, crashed, hung, skipped, or idle: passed without running an op."""

    status: str
    message: str = ""
    dtype: str = ""
    fallbacks: list[str] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def broke(self) -> bool:
        return self.status in ("failed", "crashed", "hung")


Outcomes = dict[str, Outcome]


class Store:
    """A file's outcomes hold until it, op_test.py or the version of Paddle changes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def folder_of(self, file: Path) -> Path:
        sources = source_with_imports(file) + source_with_imports(file.with_name("op_test.py"))
        digest = hashlib.sha256((version("paddlepaddle") + sources).encode()).hexdigest()
        folder = self.folder / f"{file.stem}-{digest[:12]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def load(self, file: Path, device: str) -> Outcomes | None:
        path = self.folder_of(file) / f"{device}.json"
        if not path.exists():
            return None
        return {name: Outcome(**fields) for name, fields in json.loads(path.read_text()).items()}

    def save(self, file: Path, device: str, outcomes: Outcomes) -> None:
        partial = self.folder_of(file) / f"{device}.partial"
        partial.write_text(json.dumps({name: asdict(each) for name, each in outcomes.items()}))
        partial.replace(partial.with_suffix(".json"))
