"""The claims and tables that the papers printed, read from published.yaml."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from longtail.reporting.table import Column, Table


@cache
def _published() -> Any:
    return yaml.safe_load(files("longtail.reporting").joinpath("published.yaml").read_bytes())


def published_claim(claim: str) -> tuple[str, str]:
    """Return a claim's wording, and the effect that its paper published."""
    entry = _published()["claims"][claim]
    return entry["text"], entry["effect"]


def published_range(claim: str, quantity: str) -> tuple[float, float] | None:
    """Return the least and the greatest value that a paper gives for a quantity, if any."""
    found = _published()["claims"][claim].get("ranges", {}).get(quantity)
    return (found[0], found[1]) if found else None


def published_table(name: str) -> Table | None:
    """Return the paper's version of the table called `name`, or None if it has none."""
    if not (entry := _published()["tables"].get(name)):
        return None
    header, *rows = (
        [cell.strip() for cell in row.split("|")] for row in entry["rows"].splitlines()
    )
    # A title is written as "title" or as "group: title".
    columns = [Column(*reversed(title.split(": "))) for title in header]
    return Table(f"published-{name}", entry["caption"], columns, rows, entry.get("labels", 1))
