"""gettext catalogues, alone or in wheels. Nothing in a wheel is installed or run."""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from babel.messages.catalog import Message
from babel.messages.mofile import read_mo
from babel.messages.pofile import PoFileError, read_po

from longtail.corpus.cleaning import source_key
from longtail.corpus.formats import Row
from longtail.corpus.naming import EXACT, best_fitting, fit
from longtail.errors import LongtailError
from longtail.languages import base_language, same_language
from longtail.lines import read_whole, tidy
from longtail.lines.packed import expansion_error, expansion_limit

_MARKUP_OR_PLACEHOLDER = re.compile(r"[<>{}%$_|\\]|&\w+;")
_UNSET_DATE = re.compile(rb"YEAR-MO-DA HO:MI ?\+ZONE")
_ANY_DATE = b"2000-01-01 00:00+0000"
_CATALOGUE = re.compile(r"(?P<stem>.*/(?P<folder>[^/]+)/LC_MESSAGES/[^/]+)\.[mp]o")
_MAX_SOURCE_WORDS = 25  # longer entries are paragraphs of help
_DEFAULT_TEXT = re.compile(r'Default: "(.*)"')


def read_catalogue(path: Path) -> list[Row]:
    """Return the translated entries of a .po or .mo file, leaving out fuzzy ones."""
    content = read_whole(path).removeprefix(b"\xef\xbb\xbf")
    try:
        return list(_rows(content, compiled=".mo" in path.suffixes, strict=True))
    except PoFileError as error:
        raise LongtailError(f"{path}, line {error.lineno + 1}: not a gettext entry") from None
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise LongtailError(f"{path}: not a gettext catalogue ({error})") from None


def read_wheels(wheels: Iterable[Path], language: str) -> list[Row]:
    """Return the wheels' short entries without markup or placeholders, one for each source."""
    rows: dict[str, Row] = {}
    for wheel in wheels:
        for row in _wheel_rows(wheel, language):
            is_short = 0 < len(row[0].split()) <= _MAX_SOURCE_WORDS
            if is_short and not _MARKUP_OR_PLACEHOLDER.search(" ".join(row)):
                rows.setdefault(source_key(row[0]), row)
    return list(rows.values())


def _wheel_rows(wheel: Path, language: str) -> Iterator[Row]:
    with zipfile.ZipFile(wheel) as archive:
        matches = list(filter(None, map(_CATALOGUE.fullmatch, sorted(archive.namelist()))))
        folders = _folders_of(language, {match["folder"] for match in matches})
        # A .po sorts after its compiled .mo and replaces it: only the .po has the comments.
        name_by_stem = {own["stem"]: own[0] for own in matches if own["folder"] in folders}
        if sum(archive.getinfo(name).file_size for name in name_by_stem.values()) > expansion_limit(
            wheel
        ):
            raise expansion_error(wheel)
        for name in name_by_stem.values():
            yield from _rows(archive.read(name), compiled=name.endswith(".mo"), strict=False)


def _folders_of(language: str, folders: set[str]) -> set[str]:
    """Return the folders of a language: its own, and its home's, as fr_FR is for fr."""
    base = base_language(language)
    own = {folder for folder in folders if fit(folder, language) == EXACT}
    if same_language(language, base):
        own |= folders & {f"{base}_{base.upper()}"}
    if own:
        return own
    # Otherwise one variant will do, such as zh_TW for zh-Hant, but several are never mixed.
    nearest = best_fitting(folders, language)
    return set(nearest) if len(nearest) == 1 else set()


def _rows(content: bytes, compiled: bool, strict: bool) -> Iterator[Row]:
    # Babel refuses the template's date, which some catalogues keep. A .mo holds offsets, so the
    # stand-in has the same length.
    dated = io.BytesIO(_UNSET_DATE.sub(lambda match: _ANY_DATE.rjust(len(match[0])), content))
    with redirect_stdout(io.StringIO()):  # Babel prints a warning for each surplus plural
        messages = read_mo(dated) if compiled else read_po(dated, abort_invalid=strict)
    rows = (_row(message) for message in messages if message.id and not message.fuzzy)
    return (row for row in rows if row[1])


def _row(message: Message) -> Row:
    source, target = _singular(message.id), _singular(message.string or "")
    # Where the msgid is only a key, Plone keeps the English in a comment.
    if default := _DEFAULT_TEXT.search(" ".join(message.auto_comments)):
        source = default[1].replace('\\"', '"')
    return tidy(source), tidy(target)


def _singular(text: str | Sequence[str]) -> str:
    """Return the text itself, or the first of its plural forms."""
    return text if isinstance(text, str) else text[0]
