"""A glossary with t5-small itself, which is downloaded. It knows enough French for agreement."""

import pytest

import longtail
from longtail.data.intact import damage
from longtail.errors import LongtailError
from longtail.lexicon.table import NEW_NUMBER, Entry, Lexicon, Translation
from longtail.pretrained.converting import convert
from longtail.pretrained.files import fetch
from longtail.pretrained.usage import Request

pytestmark = pytest.mark.slow

GLOSSARY = {
    "account": "espace client",
    "folder": "classeur",
    "tree": "arborescence",
    "user's guide": "notice",
    "database": "datathèque",
}


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    original, folder = tmp_path_factory.mktemp("original"), tmp_path_factory.mktemp("t5") / "model"
    try:
        fetch("google-t5/t5-small", None, False, original)
    except LongtailError as error:
        pytest.skip(str(error))
    convert(original, Request(("en", "fr"), "translate English to French: ")).save(folder)
    entries = {NEW_NUMBER: Entry(10, [Translation("(copied)", 9, 0.9)])}
    entries["parcel"] = Entry(3, [Translation("paquet", 3, 1.0)])
    Lexicon(entries).save(folder / "lexicon.tsv")
    return longtail.load(folder)


def test_a_term_replaces_the_model_s_words_and_fits_its_sentence(t5):
    expected = {
        "The tree is empty.": "L'arborescence est vide.",
        "The account is closed.": "L'espace client est fermé.",
        "Read the user's guide.": "Lisez la notice.",
        "Folder not found.": "Classeur non trouvé.",
        "The database is closed.": "La datathèque est fermée.",
    }
    assert t5.translate(expected, glossary=GLOSSARY, precision="fp32") == list(expected.values())


def test_protected_text_has_no_terms(t5):
    lines = ["Write to account@example.org today.", "The path is {folder} now."]
    found = t5.translate(lines, glossary=GLOSSARY, precision="fp32")
    assert found == t5.translate(lines, precision="fp32")


def test_a_forbidden_term_gives_way_to_other_words(t5, tmp_path):
    (path := tmp_path / "terms.csv").write_text("en,fr,flags\ndatabase,base de données,forbidden")
    found = t5.translate(["The database is closed."], glossary=path, precision="fp32")
    assert found == ["La banque de données est fermée."]


def test_the_lexicon_spoils_no_number(t5):
    lines = ["The temperature is -12 degrees.", "The parcel weighs 1,250 grams."]
    found = t5.translate(lines, lexicon=14, precision="fp32")
    assert "paquet" in found[1]
    assert [damage(*pair, ("en", "fr")) for pair in zip(lines, found, strict=True)] == [[], []]
