"""Sentence pairs from the gettext catalogues in wheels. Nothing in a wheel is installed or run."""

import hashlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from babel.messages.catalog import Message
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po

from longtail.corpus.cleaning import source_key
from longtail.corpus.readers import Pair
from longtail.corpus.settings import Wheel
from longtail.errors import LongtailError
from longtail.lines import tidy

_MARKUP_OR_PLACEHOLDER = re.compile(r"[<>{}%$_|\\]|&\w+;")
_UNSET_DATE, _ANY_DATE = re.compile(rb"YEAR-MO-DA HO:MI ?\+ZONE"), b"2000-01-01 00:00+0000"
_MAX_SOURCE_WORDS = 25  # longer entries are paragraphs of help
_DEFAULT_TEXT = re.compile(r'Default: "(.*)"')


def download_wheel(wheel: Wheel, destination: Path) -> None:
    """Fetch through pip, which knows the user's index and proxy."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--only-binary=:all:", "--quiet", "--dest", folder]
        command = [sys.executable, "-m", "pip", "download", *options, wheel.requirement]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            raise LongtailError(f"pip could not fetch {wheel.requirement}: {result.stderr.strip()}")
        [fetched] = Path(folder).glob("*.whl")
        if (digest := hashlib.sha256(fetched.read_bytes()).hexdigest()) != wheel.sha256:
            raise LongtailError(f"{fetched.name} has SHA-256 {digest}, not {wheel.sha256}")
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(fetched, destination)


def read_catalogues(wheels: Iterable[Path], language: str) -> list[Pair]:
    """English with its translation: plain, reviewed entries, one for each source."""
    pairs: dict[str, Pair] = {}
    for wheel in wheels:
        for message in _messages(wheel, language):
            source, target = _pair(message)
            if not target or not 0 < len(source.split()) <= _MAX_SOURCE_WORDS:
                continue
            if not _MARKUP_OR_PLACEHOLDER.search(f"{source} {target}"):
                pairs.setdefault(source_key(source), (source, target))
    return list(pairs.values())


def _messages(wheel: Path, language: str) -> Iterator[Message]:
    catalogue = re.compile(rf"(.*/{language}(?:_{language.upper()})?/LC_MESSAGES/[^/]+)\.[mp]o")
    with zipfile.ZipFile(wheel) as archive:
        # A .po sorts after its compiled .mo and replaces it: only the .po has the comments.
        matches = filter(None, map(catalogue.fullmatch, sorted(archive.namelist())))
        for name in {match[1]: match[0] for match in matches}.values():
            # Babel refuses the template's date, which some catalogues keep. A .mo holds offsets,
            # so the stand-in has the same length.
            dated = _UNSET_DATE.sub(lambda m: _ANY_DATE.rjust(len(m[0])), archive.read(name))
            content = io.BytesIO(dated)
            messages = read_po(content) if name.endswith(".po") else read_mo(content)
            yield from (message for message in messages if message.id and not message.fuzzy)


def _pair(message: Message) -> Pair:
    source, target = (
        text if isinstance(text, str) else text[0] for text in (message.id, message.string or "")
    )
    # Where the msgid is only a key, Plone keeps the English in a comment.
    if default := _DEFAULT_TEXT.search(" ".join(message.auto_comments)):
        source = default[1].replace('\\"', '"')
    return tidy(source), tidy(target)
