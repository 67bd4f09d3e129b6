"""The scores of `longtail score`, as a table for the terminal."""

from collections.abc import Mapping, Sequence

from longtail.reporting.table import Column, Table

_DIGITS = {"ttr": 4, "hdd": 4, "p_sign": 4, "p_bootstrap": 4}


def format_scores(systems: Sequence[Mapping[str, str | float | None]]) -> str:
    def cell(key: str, value: str | float | None) -> str:
        if value is None:
            return "-"
        return value if isinstance(value, str) else f"{value:.{_DIGITS.get(key, 2)}f}"

    keys = [key for key in systems[-1] if key != "signature"]
    rows = [[cell(key, system.get(key)) for key in keys] for system in systems]
    table = Table("scores", f"BLEU: {systems[0]['signature']}", list(map(Column, keys)), rows)
    return table.plain()
