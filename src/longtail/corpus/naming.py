"""Which of a file's labels, such as de-DE, deu_Latn or German, names the language of a corpus."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from langcodes import Language

from longtail.languages import same_language, script_of

NO_FIT, BROADER, NARROWER, EXACT = range(4)  # how a label fits a language, from worst to best

_CODE = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?(-[a-z]{4}\d{4})?")
_BETWEEN_WORDS = re.compile(r"[\s_.,:;/()\[\]#*-]+|(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2}|\d)")
_COMMON_LOCALES = ("en", "de", "fr", "es")  # whose names of languages are always known
_SYNONYMS = {"nb": "no"}

Words = tuple[str, ...]


def words_of(title: str) -> Words:
    """Return the words of a title such as src_text, sourceText or German (Austria)."""
    return tuple(word.casefold() for word in _BETWEEN_WORDS.split(title) if word)


def language_alone(label: str) -> str:
    """Return one code for all the spellings and variants of a language, such as he for iw-IL."""
    tag = _tag(label)
    code = str(tag.language) if tag else label.lower()
    return _SYNONYMS.get(code, code)


@cache
def fit(label: str, language: str) -> int:
    """Return how well a file's label fits a language: pt-BR is narrower than pt, for example."""
    found, wanted = _tag(label), _tag(language)
    if not found or not wanted:
        return EXACT if label.lower() == language.lower() else NO_FIT
    if language_alone(label) != language_alone(language):
        return NO_FIT
    if found.territory and wanted.territory and found.territory != wanted.territory:
        return NO_FIT
    both_tell_their_script = all(tag.script or tag.territory for tag in (found, wanted))
    if both_tell_their_script and script_of(str(found)) != script_of(str(wanted)):
        return NO_FIT
    if same_language(str(found), str(wanted)):
        return EXACT
    return NARROWER if found.territory or found.simplify_script().script else BROADER


def best_fitting(labels: Iterable[str], language: str) -> list[str]:
    """Return the labels that fit the language best. Several that differ are rival variants."""
    fits = {label: fit(label, language) for label in labels}
    best = max(fits.values(), default=NO_FIT)
    return [label for label, own in fits.items() if own == best != NO_FIT]


def named_language(words: Words, languages: Sequence[str]) -> str | None:
    """Return the code of the language that the words name, and nothing else, if there is one.

    Its name may be in one of `languages`. Nearly any three letters are some language's code, so
    a rare code counts only with a script or a region, or if it is among `languages`.
    """
    names = _language_names(tuple(languages))
    if words in names:
        return names[words]
    if _CODE.fullmatch(code := "-".join(words)) and (tag := _tag(code)):
        known = {*map(language_alone, languages), *Locale("en").languages}
        if language_alone(code) in known or (tag.script and tag.is_valid()):
            return code
    for cut in range(1, len(words)):
        for name, rest in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            if name in names and (variant := _variant(names[name], rest)):
                return variant
    return None


def _variant(language: str, words: Words) -> str | None:
    """Return the code for a name with more words, as in German (Austria) or German (de-AT)."""
    code = "-".join(words)
    if _CODE.fullmatch(code) and language_alone(code) == language_alone(language):
        return code
    subtag = _subtag_names().get(words)
    return f"{language}-{subtag}" if subtag else None


@cache
def _tag(label: str) -> Language | None:
    try:
        return Language.get(label.strip()).prefer_macrolanguage()
    except ValueError:
        return None


@cache
def _language_names(languages: tuple[str, ...]) -> dict[Words, str]:
    names: dict[Words, str] = {}
    for locale in (*_COMMON_LOCALES, *map(language_alone, languages)):
        with suppress(UnknownLocaleError, ValueError):
            for code, name in Locale.parse(locale).languages.items():
                names.setdefault(words_of(name), code.replace("_", "-"))
    return names | {("farsi",): "fa", ("mandarin",): "zh", ("bengali",): "bn"}


@cache
def _subtag_names() -> dict[Words, str]:
    """Return the regions and scripts by their English names, and the regions by their codes."""
    english = Locale("en")
    named = {**english.scripts, **english.territories}
    names = {words_of(name): code for code, name in named.items()}
    codes = {words_of(code): code for code in map(str, english.territories) if code.isalpha()}
    del codes["id",], codes["no",]  # "German ID" is not the German of Indonesia
    return names | codes | {("uk",): "GB", ("usa",): "US"}
