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
    """Reads the parts of one corpus, and notes what it had to judge from their text."""

    def __init__(self, languages: tuple[str, str], downloads: Path = Path()) -> None:
        self.languages = languages
        self.downloads = downloads
        self.notes: list[str] = []  # what was judged from the text, for the data report

    def rows(self, part: parts.Part) -> Iterator[Row]:
        """Return the part's rows as raw text, with any escaping and tokenisation undone."""
        rows = iter(self.rows_as_stored(part))
        if not (sample := list(islice(rows, _SAMPLE_ROWS))):
            names = " and ".join(str(file.path or file.url) for file in part.files)
            raise LongtailError(f"{names or part}: no sentences")
        if not isinstance(part, parts.TextPart):
            return chain(sample, rows)
        columns = zip(*sample, strict=True)
        steps = [self._steps_to_raw(part, column, lines) for column, lines in enumerate(columns)]
        if not any(steps):
            return chain(sample, rows)
        return (tuple(map(_apply, steps, row)) for row in chain(sample, rows))

    def rows_as_stored(self, part: parts.Part) -> Iterable[Row]:
        """Return the part's rows without undoing escaping or tokenisation."""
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

    def _steps_to_raw(self, part: parts.TextPart, column: int, sample: Row) -> list[_Step]:
        """Return the functions that turn a column back into raw text, given a sample of it."""
        language = self.languages[0] if column == 0 else self.languages[1]
        # The last file may hold several columns, as a table does.
        path = part.files[min(column, len(part.files) - 1)].locate(self.downloads)

        def should_undo(key: str, setting: bool | None, looks_so: Callable[[Row], bool]) -> bool:
            if setting is not None:
                return setting
            if not looks_so(sample):
                return False
            note = f"{path}: undoing {key} {language} text; '{key}: false' would keep it"
            if note not in self.notes:
                self.notes.append(note)
                log.warning("%s", note)
            return True

        steps: list[_Step] = []
        if should_undo("escaped", part.escaped, raw.looks_escaped):
            steps.append(raw.unescape)
        if should_undo("tokenised", part.tokenised, raw.looks_tokenised):
            steps.append(raw.detokeniser(language))
        return steps


def _apply(steps: list[_Step], line: str) -> str:
    for step in steps:
        line = step(line)
    return line


def _format_of(paths: list[Path]) -> str:
    """Return the format that the files share, judged by the first line of text in each."""
    formats = {}
    for path in paths:
        first = next(filter(None, map(str.strip, read_lines(path))), "")
        if sgml.OPENING.match(first):
            formats["sgml"] = path
        elif aligned.METADATA.match(first):
            formats["tags"] = path
        else:
            formats["lines"] = path
    if len(formats) > 1:
        found = " and ".join(f"{path} as {name}" for name, path in formats.items())
        raise LongtailError(f"the formats differ: {found}; 'format' sets one for all")
    return formats.popitem()[0]
