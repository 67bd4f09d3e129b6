"""The <seg> elements of IWSLT's XML and of WMT's and NIST's SGML, which no XML parser accepts."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from longtail.corpus.formats import Row
from longtail.errors import LongtailError
from longtail.lines import read_lines, tidy

OPENING = re.compile(r"<(\?xml|!doctype|mteval|srcset|refset|tstset)\b", re.I)

_TAG = re.compile(r"<!--.*?-->|<(/?)(srcset|refset|tstset|doc|seg)\b([^<>]*)>", re.I | re.S)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_ESCAPE = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&(?:#\d+|#x[\da-fA-F]+|amp|lt|gt|quot|apos);", re.S)

Segments = dict[tuple[str, str], str]  # by document and segment


def read_sgml(paths: Sequence[Path]) -> Iterator[Row]:
    """Return rows of segments, matched by their ids. A target file may hold several references."""
    source, *others = _texts(paths[0])
    if others:
        raise LongtailError(f"{paths[0]} holds {len(others) + 1} texts; a source must hold one")
    references = [(path, text) for path in paths[1:] for text in _texts(path)]
    for path, text in references:
        if unmatched := source.keys() ^ text.keys():
            document, segment = min(unmatched)
            has, lacks = (paths[0], path) if (document, segment) in source else (path, paths[0])
            raise LongtailError(
                f"{lacks} lacks segment {segment} of document '{document}' in {has}"
            )
    return ((line, *(text[key] for _, text in references)) for key, line in source.items())


def _texts(path: Path) -> list[Segments]:
    """Return the segments of each text in a file. Texts differ in their refid or sysid."""
    content = "\n".join(read_lines(path))

    def fault(tag: re.Match[str], message: str) -> LongtailError:
        line = content.count("\n", 0, tag.start()) + 1
        return LongtailError(f"{path}, line {line}: {message}")

    texts: dict[tuple[str, str], Segments] = {}
    reference, document, position, opened = "", {}, 0, None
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
            reference = _attributes(tag).get("refid", "")
        if opened and (name == "/seg" or attributes.endswith("/")):
            position += 1
            key = document.get("docid", ""), _attributes(opened).get("id", str(position))
            segments = texts.setdefault((reference, document.get("sysid", "")), {})
            if key in segments:
                raise fault(opened, f"segment {key[1]} of document '{key[0]}' comes twice")
            segments[key] = tidy(_ESCAPE.sub(_unescaped, content[opened.end() : tag.start()]))
            opened = None
    if opened:
        raise fault(opened, "<seg> is not closed")
    if not texts:
        raise LongtailError(f"{path}: no <seg> elements")
    return list(texts.values())


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {name.lower(): "".join(value) for name, *value in _ATTRIBUTE.findall(tag[3])}


def _unescaped(match: re.Match[str]) -> str:
    """Return the character that an entity stands for, or the content of a CDATA section."""
    return html.unescape(match[0]) if match[1] is None else match[1]
