"""What each step of the check reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    outcome: Literal["passed", "FAILED", "measured"]
    detail: str


def judged(check: str, has_passed: bool, detail: str) -> Finding:
    return Finding(check, "passed" if has_passed else "FAILED", detail)
