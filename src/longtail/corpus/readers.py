"""Rows of raw text from any part of a corpus."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from longtail.corpus import parts, raw
from longtail.corpus.formats import Row, aligned, gettext, sgml, table, tmx
from longtail.errors import LongtailError
from longtail.lines import read_lines

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 1000

_Step = Callable[[str], str]


class Reader:
    def __init__(self, languages: tuple[str, str], downloads: Path = Path()) -> None:
        self.languages = languages
        self.downloads = downloads
        self.notes: list[str] = []  # what was judged from the text, for the data report

    def rows(self, part: parts.Part) -> Iterator[Row]:
        rows = iter(self.rows_as_stored(part))
        if not (sample := list(islice(rows, _SAMPLE_ROWS))):
            names = " and ".join(str(file.path or file.url) for file in part.files)
            raise LongtailError(f"{names or part}: no sentences")
        if not isinstance(part, parts.TextPart):
            return chain(sample, rows)
        steps = [self._way_back(part, *side) for side in enumerate(zip(*sample, strict=True))]
        if not any(steps):
            return chain(sample, rows)
        return (tuple(map(_apply, steps, row)) for row in chain(sample, rows))

    def rows_as_stored(self, part: parts.Part) -> Iterable[Row]:
        paths = [file.locate(self.downloads) for file in part.files]
        match part:
            case parts.AlignedFiles():
                readers = {
                    "lines": aligned.read_sentences,
                    "tags": aligned.read_tags,
                    "sgml": sgml.read_sgml,
                }
                return readers[part.format or _format_of(paths)](paths)
            case parts.TsvFile():
                return table.read_table(paths[0], part, self.languages)
            case parts.TmxFile():
                return tmx.read_tmx(paths[0], self.languages)
            case parts.GettextFile():
                return gettext.read_catalogue(paths[0])
            case parts.Wheels():
                wheels = (self.downloads / wheel.cached for wheel in part.wheels)
                return gettext.read_wheels(wheels, self.languages[1])
        assert isinstance(part, parts.SacrebleuSet)
        from longtail.corpus.formats.sacrebleu import read_test_set

        return read_test_set(part.sacrebleu, self.languages, self.downloads)

    def _way_back(self, part: parts.TextPart, column: int, sample: Row) -> list[_Step]:
        language, steps = self.languages[min(column, 1)], []
        path = part.files[min(column, len(part.files) - 1)].locate(self.downloads)
        checks: tuple[tuple[str, Callable[[Row], bool], Callable[[], _Step]], ...] = (
            ("escaped", raw.looks_escaped, lambda: raw.unescape),
            ("tokenised", raw.looks_tokenised, lambda: raw.detokeniser(language)),
        )
        for key, looks_so, undo in checks:
            if (is_so := getattr(part, key)) is None and (is_so := looks_so(sample)):
                note = f"{path}: undoing {key} {language} text; '{key}: false' would keep it"
                if note not in self.notes:
                    self.notes.append(note)
                    log.warning("%s", note)
            if is_so:
                steps.append(undo())
        return steps


def _apply(steps: list[_Step], line: str) -> str:
    for step in steps:
        line = step(line)
    return line


def _format_of(paths: list[Path]) -> str:
    formats = {}
    for path in paths:
        first = next(filter(None, map(str.strip, read_lines(path))), "")
        is_sgml, is_tags = sgml.OPENING.match(first), aligned.METADATA.match(first)
        formats["sgml" if is_sgml else "tags" if is_tags else "lines"] = path
    if len(formats) > 1:
        found = " and ".join(f"{path} as {name}" for name, path in formats.items())
        raise LongtailError(f"the formats differ: {found}; 'format' sets one for all")
    return formats.popitem()[0]
