"""t5-small itself, which is downloaded. The benchmark `pretrained` compares far more lines."""

import pytest
import transformers as hf

import longtail
from longtail.decoding.export import export
from longtail.errors import LongtailError
from longtail.lines import read_lines
from longtail.pretrained.converting import convert
from longtail.pretrained.hub import fetch
from longtail.pretrained.usage import Request

PREFIX = "translate English to German: "


@pytest.mark.slow
def test_t5_small_translates_as_it_does_in_transformers(public_data, tmp_path):
    (original := tmp_path / "original").mkdir()
    try:
        fetch("google-t5/t5-small", None, False, original)
    except LongtailError as error:
        pytest.skip(str(error))
    model = convert(original, Request(("en", "de"), PREFIX))
    model.save(tmp_path / "ours")
    export(model, tmp_path / "exported")

    lines = list(read_lines(public_data / "multi30k/val.en.gz"))[:8]
    ours = longtail.load(tmp_path / "ours")
    found = ours.translate(lines, beam=1, precision="fp32")
    for folder in (original, tmp_path / "exported"):
        tokeniser = hf.AutoTokenizer.from_pretrained(folder)
        given = tokeniser([PREFIX + line for line in lines], padding=True, return_tensors="pt")
        ids = hf.AutoModelForSeq2SeqLM.from_pretrained(folder).generate(**given, max_new_tokens=99)
        assert tokeniser.batch_decode(ids, skip_special_tokens=True) == found

    # The vocabulary has no Ł, and the full stop is not set apart from the word before it.
    [guided] = ours.translate(["The man sees a dog."], glossary={"dog": "Łajka"})
    assert guided.endswith(" Łajka.")
