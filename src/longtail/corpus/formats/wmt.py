"""Reads the XML of WMT since 2021, where each document has its source, references and outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from longtail.corpus.formats import Key, Role, Text, Wanted
from longtail.corpus.formats.elements import name_of, read_elements
from longtail.corpus.formats.records import checked_text
from longtail.corpus.naming import best_fitting, fit
from longtail.errors import LongtailError
from longtail.lines import MAX_DOCUMENT_BYTES

_ROLES: dict[str, Role] = {"src": "source", "ref": "reference", "hyp": "output"}


class _Version(NamedTuple):
    """One document's source, or one translation of it."""

    role: Role
    author: str  # the translator or the system; "src" for the source
    language: str
    segments: dict[Key, str]


_Document = list[_Version]


def wmt_texts(path: Path, side: Wanted, author: str | None = None) -> list[Text]:
    """Return the source, all references or all outputs, or else the text of one author."""
    documents = _documents(path)
    versions = [version for document in documents for version in document]
    if author is None:
        documents = _in_direction(path, documents, side)
        chosen = _in_role(path, [version for document in documents for version in document], side)
    elif not (chosen := [own for own in versions if own.author.lower() == author.lower()]):
        authors = ", ".join(dict.fromkeys(version.author for version in versions))
        raise LongtailError(f"{path} has no text by '{author}'; it has {authors}")

    texts: dict[str, dict[Key, str]] = {}
    for version in chosen:
        text = texts.setdefault(version.author, {})
        if twice := text.keys() & version.segments.keys():
            raise LongtailError(f"{path}: {version.author} has document '{min(twice)[0]}' twice")
        text.update(version.segments)
    if len(texts) > 1 and chosen[0].role == "reference":
        # A further reference may cover only some of the documents.
        blank = {key: "" for version in chosen for key in version.segments}
        texts = {name: blank | text for name, text in texts.items()}
    return [
        Text(f"{path}:{name}" if len(texts) > 1 else str(path), text.items())
        for name, text in texts.items()
    ]


def _in_direction(path: Path, documents: list[_Document], side: Wanted) -> list[_Document]:
    """Return the documents that are translated from the source language into the target's."""
    source, target = side.language, side.other_language
    if side.role != "source":
        source, target = target, source

    def fits(document: _Document, is_source: bool, language: str | None) -> bool:
        labels = [own.language for own in document if (own.role == "source") == is_source]
        return not language or not any(labels) or any(fit(own, language) for own in labels)

    if fitting := [
        own for own in documents if fits(own, True, source) and fits(own, False, target)
    ]:
        return fitting
    versions = [version for document in documents for version in document]
    sources = _languages([own for own in versions if own.role == "source"])
    targets = _languages([own for own in versions if own.role != "source"])
    raise LongtailError(
        f"{path} holds {_direction(sources, targets)}, not {_direction(source, target)}"
    )


def _direction(source: str | None, target: str | None) -> str:
    ends = (f"from {source}" if source else "", f"into {target}" if target else "")
    return " ".join(filter(None, ("translations", *ends)))


def _in_role(path: Path, versions: list[_Version], side: Wanted) -> list[_Version]:
    own = [version for version in versions if version.role == side.role]
    if not own:
        tag = next(tag for tag, role in _ROLES.items() if role == side.role)
        raise LongtailError(f"{path} holds no {side.role}: it has no <{tag}> element")
    labels = {version.language for version in own}
    if side.language and any(labels):
        labels = set(best_fitting(labels, side.language))
    if len(labels) != 1:
        raise LongtailError(f"{path} has {side.role}s in {_languages(own)}; name one of these")
    return [version for version in own if version.language in labels]


def _languages(versions: Sequence[_Version]) -> str:
    return " and ".join(sorted({version.language for version in versions} - {""}))


def _documents(path: Path) -> list[_Document]:
    """Return the test set's documents: not the test suites, nor any that alone lack a reference."""
    documents, suites, size = [], [], 0
    for element in read_elements(path, "doc"):
        own = [_version(path, element, child) for child in element if name_of(child) in _ROLES]
        size += sum(len(line) for version in own for line in version.segments.values())
        if size > MAX_DOCUMENT_BYTES:
            raise LongtailError(f"{path}: its text is over {MAX_DOCUMENT_BYTES:,} characters long")
        if element.get("testsuite"):
            suites.append(own)
        elif own:
            documents.append(own)
    if not documents and not suites:
        raise LongtailError(f"{path}: no <doc> with a <src>, <ref> or <hyp> element")
    translated = [own for own in documents if any(v.role == "reference" for v in own)]
    return translated or documents or suites


def _version(path: Path, document: Element, element: Element) -> _Version:
    name, segments = document.get("id", ""), {}
    for position, segment in enumerate(element.iterfind(".//{*}seg"), 1):
        key = name, segment.get("id", str(position))
        place = f"{path}: segment {key[1]} of document '{name}'"
        if key in segments:
            raise LongtailError(f"{place} comes twice")
        try:
            segments[key] = checked_text("".join(segment.itertext()))
        except ValueError as error:
            raise LongtailError(f"{place}: {error}") from None
    tag = name_of(element)
    author = tag if tag == "src" else element.get("system") or element.get("translator") or tag
    return _Version(_ROLES[tag], author, element.get("lang", "").lower(), segments)
