import pytest

from longtail.corpus.readers import read_pairs
from longtail.corpus.settings import TsvFile
from longtail.errors import LongtailError


def read(tmp_path, content):
    (tmp_path / "a.tsv").write_bytes(content.encode())
    return list(read_pairs(TsvFile(tsv=tmp_path / "a.tsv"), ("en", "de")))


@pytest.mark.parametrize(
    "content",
    [
        'A "big" dog\tEin Hund\nNo\tNein\n',
        '\ufeffEN\tDE\r\nA "big" dog\tEin Hund\r\n\r\n\t\r\nNo\tNein',
        'A "big" dog\tEin Hund\tcredit\nNo\tNein\tcredit\n',
    ],
)
def test_tsv_forms(tmp_path, content):
    assert read(tmp_path, content) == [('A "big" dog', "Ein Hund"), ("No", "Nein")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nc,d\n", "line 2: no tab"),
        ("a\tb\nc\td\te\n", "line 2: 3 columns"),
        ("de\ten\nNein\tNo\n", "line 1: the header puts the target first"),
    ],
)
def test_ambiguous_tsv_is_refused(tmp_path, content, message):
    with pytest.raises(LongtailError, match=f"a.tsv, {message}"):
        read(tmp_path, content)
