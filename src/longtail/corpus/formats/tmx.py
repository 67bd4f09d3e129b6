"""Reads translation memories in the TMX format, one unit at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from longtail.corpus.formats import Row
from longtail.errors import LongtailError
from longtail.lines import open_bytes, tidy

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    """Yield a pair for each unit. A unit that lacks one of the languages gives an empty side."""
    seen: set[str] = set()
    for unit in _units(path):
        texts: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            locale = variant.get(_XML_LANG) or variant.get("lang", "")
            code = re.split("[-_]", locale)[0].lower()
            texts.setdefault(code, tidy(" ".join(map(_text, variant.iterfind("{*}seg")))))
        seen.update(texts)
        if any(row := tuple(texts.get(language, "") for language in languages)):
            yield row
    if missing := [language for language in languages if language not in seen]:
        raise LongtailError(
            f"{path} has no '{missing[0]}'; it has {', '.join(sorted(seen)) or 'none'}"
        )


def _units(path: Path) -> Iterator[ElementTree.Element]:
    with open_bytes(path) as stream:
        try:
            body = None
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if event == "start" and _name(element) == "body":
                    body = element
                elif event == "end" and _name(element) == "tu":
                    yield element
                    finished = element if body is None else body
                    finished.clear()  # or the whole file would stay in memory
        except ElementTree.ParseError as error:
            reason = error.msg.partition(": line")[0]
            raise LongtailError(f"{path}, line {error.position[0]}: not XML ({reason})") from None


def _text(element: ElementTree.Element) -> str:
    """Return an element's words. Inline elements other than <hi> hold only formatting codes."""
    pieces = [element.text or ""]
    for child in element:
        if _name(child) == "hi":
            pieces.append(_text(child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _name(element: ElementTree.Element) -> str:
    """Return an element's tag without its namespace."""
    return element.tag.rpartition("}")[2]
