import openpyxl
import pytest

from longtail.errors import LongtailError
from longtail.lexicon.glossary import Glossary
from longtail.lexicon.glossary_file import read_glossary
from longtail.lexicon.terms import Term

LINE = "The ice rink has a dog, a term and 3 bikes."
EXPECTED = {"ice rink": ["Eisbahn"], "dog": ["Hund, groß"], "3": ["drei"]}
ROWS = "ice rink\tEisbahn\ndog\tHund, groß\n3\tdrei\n"
AS_CSV = 'ice rink,Eisbahn\ndog,"Hund, groß"\n3,drei\n'
SAVED = {
    "clean.tsv": ROWS,
    "plain.txt": ROWS,
    "windows.tsv": "\ufeff" + ROWS.replace("\n", "\r\n\t\r\n"),
    "comma.csv": AS_CSV,
    "semicolon.CSV": "Source;Target\n" + ROWS.replace("\t", ";"),
    "titled.csv": "Our terms\n\nEnglish,German\n" + AS_CSV,
    "excel.csv": "sep=;\n" + ROWS.replace("\t", ";"),
    "generic.tsv": "Term\tTranslation\n" + ROWS,
    "terms.tsv": "# ours\nSource term\tTarget term\n" + ROWS,
    "swapped.tsv": "DE\tnote\tEN\nEisbahn\tx\tice rink\nHund, groß\ty\tdog\ndrei\tz\t3\n",
    "capitals.tsv": "ICE RINK\tEisbahn\nDOG\tHund, groß\n3\tdrei\n",
    "padded.tsv": " Ice  rink \t Eisbahn\t\nDog\tHund, groß\ta note\n3\tdrei\t\ncat\t\t\n",
    "numbered.tsv": "1\tice rink\tEisbahn\n2\tdog\tHund, groß\n3\t3\tdrei\n",
    "repeated.tsv": "en\tde\n" + ROWS + "en\tde\n" + ROWS,
}


def found(glossary, line=LINE):
    return {term.source: [own.text for own in term.renderings] for term in glossary(line)}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_same_terms(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    assert found(read_glossary(tmp_path / name, ("en", "de"))) == EXPECTED


def test_a_workbook_with_a_title_gives_the_same_terms(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Glossary"], [], [None, "English", "Deutsch"], [None, "ice rink", "Eisbahn"]):
        book.active.append(row)
    book.active.append([None, "dog", "Hund, groß"])
    book.active.append([None, 3, "drei"])
    book.save(tmp_path / "terms.xlsx")
    assert found(read_glossary(tmp_path / "terms.xlsx", ("en", "de"))) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no terms"),
        ("en\tde\n", "no terms"),
        (ROWS + "cat Katze\n", "line 4: one column"),
        ("cat Katze\n" + ROWS, None),
        ("en\tfr\n" + ROWS, "does not name one column for each of the model's languages"),
        ("a\tb\tc\nd\te\tf\n", "has 3 columns"),
        (ROWS + "a\t" + "b" * 400, "line 4: a term may have up to 300"),
    ],
)
def test_a_file_that_is_unclear_gets_a_message(tmp_path, caplog, text, message):
    (path := tmp_path / "terms.tsv").write_text(text)
    if message:
        with pytest.raises(LongtailError, match=message):
            read_glossary(path, ("en", "de"))
    else:
        read_glossary(path, ("en", "de"))
        assert "line 1: taken for a title: cat Katze" in caplog.text


def test_terms_match_whole_words_and_the_longest_wins():
    entries = {"ice": "Eis", "ice rink": "Eisbahn", "shirt": "Hemd", "US": "USA", "東京": "Tokio"}
    glossary = Glossary(
        [*entries.items(), ("ice", "Speiseeis"), ("Bill", "Bill"), ("bill", "Rechnung")]
    )
    assert found(glossary, "Nice T-shirts for us, and a T-shirt.") == {}
    assert found(glossary, "ICE RINK in the US") == {"ICE RINK": ["Eisbahn"], "US": ["USA"]}
    assert found(glossary, "Bill's ice") == {"Bill": ["Bill"], "ice": ["Eis", "Speiseeis"]}
    assert found(glossary, "私は東京に") == {"東京": ["Tokio"]}
    assert [term.times for term in glossary("ice, Ice and ice rink")] == [2, 1]


def test_the_glossary_comes_before_other_terms_for_its_words():
    find = Glossary([("ice rink", "Eisbahn")]).before(
        lambda line: [Term(w, []) for w in line.split()]
    )
    assert [term.source for term in find("an ice rink")] == ["ice rink", "an"]


def test_terms_that_were_not_used_are_reported_with_their_lines(caplog):
    caplog.set_level("INFO")
    Glossary([("dog", "Hund")]).report(
        ["a dog", "a cat", "dog, dog"], ["ein Hund", "", "Hund, Hunde"]
    )
    assert caplog.messages == [
        "warning: line 3: the glossary's 'Hund' was not used for 'dog'",
        "the glossary's terms were used 2 times of 3",
    ]
