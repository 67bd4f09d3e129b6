"""What `longtail score` and `longtail status` print."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from longtail.reporting.table import Column, Table

_DIGITS = {"ttr": 4, "hdd": 4, "p_sign": 4, "p_bootstrap": 4}
_JSON_ONLY = ("signature", "word_", "sign_")


def format_scores(systems: Sequence[Mapping[str, str | float | None]]) -> str:
    """Return a plain table with a row for each system, and BLEU's signature below it."""

    def cell(key: str, value: str | float | None) -> str:
        if value is None:
            return "-"
        return value if isinstance(value, str) else f"{value:.{_DIGITS.get(key, 2)}f}"

    keys = [key for key in systems[-1] if not key.startswith(_JSON_ONLY)]
    rows = [[cell(key, system.get(key)) for key in keys] for system in systems]
    table = Table("scores", f"BLEU: {systems[0]['signature']}", list(map(Column, keys)), rows)
    return table.plain()


def format_statuses(study: str, statuses: Iterable[Sequence[object]]) -> str:
    """Return a plain table with a row for each status, and the count of each state below it."""
    rows = [list(map(str, status)) for status in statuses]
    tally = ", ".join(
        f"{count} {state}" for state, count in Counter(row[3] for row in rows).items()
    )
    columns = list(map(Column, ("Corpus", "System", "Seed", "State", "", "Log")))
    return Table("status", f"{study}: {tally}", columns, rows, len(columns)).plain()
