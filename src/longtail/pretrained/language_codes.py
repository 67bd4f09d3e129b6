"""A multilingual model's own name for a language, such as deu_Latn, de_DE or >>deu<<."""

import re
from collections.abc import Collection
from typing import Any

import langcodes

from longtail.errors import LongtailError

_CODE = re.compile(r"[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}")  # mBART's, or NLLB's
_MARIAN_TOKEN = re.compile(r">>(\w+)<<")


def codes_of(tokeniser: Any) -> list[str]:
    """Return the codes that a tokeniser takes as `src_lang` and `tgt_lang`."""
    if not hasattr(tokeniser, "src_lang"):
        return []
    if hasattr(tokeniser, "lang_code_to_token"):  # M2M100 keeps them outside its vocabulary
        return sorted(tokeniser.lang_code_to_token)
    return sorted(filter(_CODE.fullmatch, tokeniser.get_vocab()))


def marian_codes_of(tokeniser: Any) -> list[str]:
    """Return the targets of a Marian model that has several. One of them starts each source."""
    return sorted(own[1] for own in map(_MARIAN_TOKEN.fullmatch, tokeniser.get_vocab()) if own)


def choose_code(language: str, given: str | None, codes: Collection[str], key: str) -> str:
    """Return the code that the user gave under `key`, or else the one for their language.

    A tokeniser would turn a code that it lacks into the unknown token, and say nothing.
    """
    if given:
        found = [code for code in codes if code.lower() == given.strip("<>_").lower()]
    else:
        wanted = _language_and_script(language)
        found = [code for code in codes if _language_and_script(code) == wanted]
    if len(found) != 1:
        fault = "several codes" if found else "no code"
        raise LongtailError(
            f"the model has {fault} for '{given or language}'; set '{key}' to one of "
            + ", ".join(found or codes)
        )
    return found[0]


def _language_and_script(code: str) -> tuple[str | None, str | None]:
    # What mBART writes after the language, as in ar_AR and en_XX, is not really a region.
    tag = re.sub(r"_[A-Z]{2}$", "", code).replace("_", "-")
    try:
        language = langcodes.Language.get(tag).prefer_macrolanguage()
    except ValueError:
        return code, None
    return language.language, language.maximize().script
