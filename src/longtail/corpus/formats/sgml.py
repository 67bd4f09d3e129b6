"""The <seg> elements of IWSLT's XML and of WMT's and NIST's SGML, which no XML parser accepts."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from longtail.corpus.formats import Role, Row, Text
from longtail.corpus.formats.matching import side_by_side
from longtail.corpus.formats.records import checked_text
from longtail.errors import LongtailError
from longtail.lines import read_document

OPENING = re.compile(r"<(\?xml|!doctype|mteval|srcset|refset|tstset)\b", re.I)

_TAG = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(/?)(srcset|refset|tstset|doc|seg)\b([^<>]*)>", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_ESCAPE = re.compile(
    r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>|&(?:#\d+|#x[\da-fA-F]+|amp|lt|gt|quot|apos);", re.S
)

Segments = dict[tuple[str, str], str]  # by document and segment
_Author = tuple[str, str, str]  # the kind of set, its refid or sysid, and the document's sysid
_SETS = {"source": "srcset", "reference": "refset", "output": "tstset"}


def read_sgml(paths: Sequence[Path]) -> Iterator[Row]:
    """Return rows of segments, matched by their ids. A target file may hold several references."""
    [source] = sgml_texts(paths[0], "source")
    references = [text for path in paths[1:] for text in sgml_texts(path, "reference")]
    keys = {key for key, _ in source.segments if key}
    for text in references:
        if unmatched := keys ^ {key for key, _ in text.segments if key}:
            document, segment = min(unmatched)
            has, lacks = (source, text) if (document, segment) in keys else (text, source)
            raise LongtailError(
                f"{lacks.name} lacks segment {segment} of document '{document}' in {has.name}"
            )
    return side_by_side([source, *references])


def sgml_texts(path: Path, role: Role) -> list[Text]:
    """Return the texts of a file. Of one with several kinds of set, those of the role are read."""
    found = _texts(path)
    texts = {author: text for author, text in found.items() if author[0] == _SETS[role]} or found
    if role == "source" and len(texts) > 1:
        raise LongtailError(f"{path} holds {len(texts)} texts; a source must hold one")
    return [
        Text(
            ":".join(filter(None, (str(path), *author[1:]))) if len(texts) > 1 else str(path),
            text.items(),
        )
        for author, text in texts.items()
    ]


def _texts(path: Path) -> dict[_Author, Segments]:
    """Return the segments of each text in a file. Texts differ in their refid or sysid."""
    content = read_document(path)

    def fault(tag: re.Match[str], message: str) -> LongtailError:
        line = content.count("\n", 0, tag.start()) + 1
        return LongtailError(f"{path}, line {line}: {message}")

    texts: dict[_Author, Segments] = {}
    kind, author, document, position, opened = "", "", {}, 0, None
    for tag in _TAG.finditer(content):
        slash, element, attributes = tag.groups()
        if not element:  # a comment
            continue
        name = slash + element.lower()
        if opened and name != "/seg":
            raise fault(opened, "<seg> is not closed")
        if name == "seg":
            opened = tag
        elif name == "doc":
            document, position = _attributes(tag), 0
        elif name.endswith("set"):
            ids = _attributes(tag)
            kind, author = name, ids.get("refid") or ids.get("sysid", "")
        if opened and (name == "/seg" or attributes.endswith("/")):
            position += 1
            key = document.get("docid", ""), _attributes(opened).get("id", str(position))
            segments = texts.setdefault((kind, author, document.get("sysid", "")), {})
            if key in segments:
                raise fault(opened, f"segment {key[1]} of document '{key[0]}' comes twice")
            typed = content[opened.end() : tag.start()]
            try:
                segments[key] = checked_text(_ESCAPE.sub(_unescaped, typed))
            except ValueError as error:
                raise fault(opened, str(error)) from None
            opened = None
    if opened:
        raise fault(opened, "<seg> is not closed")
    if not texts:
        raise LongtailError(f"{path}: no <seg> elements")
    return texts


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {name.lower(): "".join(value) for name, *value in _ATTRIBUTE.findall(tag[3])}


def _unescaped(match: re.Match[str]) -> str:
    """Return the character that an entity stands for, or the content of a CDATA section."""
    return html.unescape(match[0]) if match[1] is None else match[1]
