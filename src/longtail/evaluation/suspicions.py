"""Signs that the files given to `longtail score` are not what the user thinks they are."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from longtail.corpus.checks import other_language, shift_between
from longtail.evaluation.inputs import Input, Inputs
from longtail.text.reversible.marks import CASE_MARKS, SPACING_MARKS

_MARKS = {
    "subword marks": re.compile(r"(?<=[^\s@])@@(?= |$)|▁|(?<=\S )##(?=\w)"),
    "a tokeniser's marks": re.compile(f"[{SPACING_MARKS}{CASE_MARKS}]"),
}
_SHARE_WITH_MARKS = 0.02  # real text has the odd line with such characters
_SHARE_TOKENISED = 0.25


def suspicions(inputs: Inputs, language: str, expects_raw_text: bool = True) -> Iterator[str]:
    """Yield a sentence for each thing that would make the scores mislead."""
    reference, *more_references = inputs.references
    for text in (*inputs.references, *inputs.outputs):
        yield from about_one_text(text, language)
        if decomposed := sum(not unicodedata.is_normalized("NFC", line) for line in text.lines):
            yield (
                f"{text.name} is not in Unicode's composed form (NFC) in {_lines(decomposed)}. As "
                "in sacreBLEU, two spellings of one letter do not match"
            )
    for text in (*more_references, *inputs.outputs, *filter(None, [inputs.source])):
        if shift := shift_between(reference.lines, text.lines):
            yield (
                f"{text.name} looks shifted by {_lines(abs(shift.by))}: from about line "
                f"{shift.line:,} on, line n of {reference.name} matches its line n{shift.by:+}"
            )
    for text in inputs.outputs:
        excess = _share_tokenised(text.lines) - _share_tokenised(reference.lines)
        if expects_raw_text and excess > _SHARE_TOKENISED:
            yield f"{text.name} looks tokenised, with spaces before its full stops; detokenise it"
    rows = zip(*(text.lines for text in inputs.references), strict=True)
    if partly_empty := sum(any(row) and not all(row) for row in rows):
        yield (
            f"one of the references is empty in {_lines(partly_empty)}. It counts as missing "
            "there (nrefs:var), where the sacrebleu command takes it for a reference of no words"
        )


def about_one_text(text: Input, language: str) -> Iterator[str]:
    """Yield a sentence if the text holds subword marks, and one if it is in another language."""
    written = sum(map(bool, text.lines))
    for what, pattern in _MARKS.items():
        marks = [found[0] for found in map(pattern.search, text.lines) if found]
        if len(marks) > _SHARE_WITH_MARKS * written:
            yield (
                f"{text.name} still holds {what}, such as {marks[0]}, in {_lines(len(marks))}; "
                "turn it back into raw text"
            )
    if found := other_language(text.lines, language):
        yield f"{text.name} looks like the wrong language: {found}, not {language}"


def _share_tokenised(lines: Sequence[str]) -> float:
    return sum(line.endswith(" .") for line in lines) / len(lines)


def _lines(count: int) -> str:
    return "1 line" if count == 1 else f"{count:,} lines"
