"""Translation memories, streamed."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from longtail.corpus.formats import Row
from longtail.errors import LongtailError
from longtail.lines import open_bytes, tidy

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    """A unit that lacks one of the languages gives a pair with an empty side."""
    seen: set[str] = set()
    for unit in _units(path):
        texts: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            code = re.split("[-_]", variant.get(_XML_LANG) or variant.get("lang", ""))[0].lower()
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
                    (element if body is None else body).clear()
        except ElementTree.ParseError as error:
            reason = error.msg.partition(": line")[0]
            raise LongtailError(f"{path}, line {error.position[0]}: not XML ({reason})") from None


def _text(element: ElementTree.Element) -> str:
    """Of the inline elements, only <hi> holds words; the rest hold formatting codes."""
    inner = (
        (_text(child) if _name(child) == "hi" else "") + (child.tail or "") for child in element
    )
    return (element.text or "") + "".join(inner)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
