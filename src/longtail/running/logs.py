"""What the logs of jobs say that belongs on the terminal."""

import re
from collections.abc import Iterable
from pathlib import Path


def read_log(log: Path) -> str:
    """Return a log's text, which is empty if it has been deleted or was never written."""
    try:
        return log.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def warnings_in(logs: Iterable[Path]) -> list[str]:
    """Return each different warning once, as a line that says which log has it."""
    places: dict[str, list[Path]] = {}
    for log in dict.fromkeys(logs):
        for warning in dict.fromkeys(re.findall(r"^warning: .*", read_log(log), re.MULTILINE)):
            places.setdefault(warning, []).append(log)
    return [
        f"{warning} ({first}, and {len(others)} more)" if others else f"{warning} ({first})"
        for warning, (first, *others) in places.items()
    ]
