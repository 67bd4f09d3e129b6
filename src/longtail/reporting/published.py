"""What the papers printed."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from longtail.reporting.table import Column, Table


@cache
def _published() -> Any:
    return yaml.safe_load(files("longtail.reporting").joinpath("published.yaml").read_bytes())


def published_claim(claim: str) -> tuple[str, str]:
    """Its wording, and the published effect."""
    entry = _published()["claims"][claim]
    return entry["text"], entry["effect"]


def published_table(name: str) -> Table | None:
    if not (entry := _published()["tables"].get(name)):
        return None
    header, *rows = (
        [cell.strip() for cell in row.split("|")] for row in entry["rows"].splitlines()
    )
    columns = [Column(*reversed(title.split(": "))) for title in header]
    return Table(f"published-{name}", entry["caption"], columns, rows, entry.get("labels", 1))
