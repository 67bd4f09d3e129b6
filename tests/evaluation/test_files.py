import pytest
import sacrebleu

from longtail.evaluation.files import score_files
from longtail.lines import write_lines


def test_thirds_are_scored_by_the_rarity_of_the_reference(tmp_path):
    references = ["gnu yak emu elk asp", "the cat the cat the", "a dog and a dog"]
    outputs = ["gnu yak emu elk ox", "the cat the cat the", "a dog and a cow too"]
    training = ["the cat the cat"] * 9 + ["a dog and"] * 3
    for name, lines in (("ref", references), ("hyp", outputs), ("train", training)):
        write_lines(tmp_path / name, lines)
    [scores] = score_files([tmp_path / "hyp"], [tmp_path / "ref"], tmp_path / "train", "en")
    for third, line in (("high", 1), ("middle", 2), ("low", 0)):
        expected = sacrebleu.corpus_bleu([outputs[line]], [[references[line]]]).score
        assert scores[f"bleu_{third}"] == expected


def test_published_scores_of_real_systems(public_data):
    folder = public_data / "wmt22-systems" / "en-de"
    outputs, references = [folder / "hyp.Online-Y.de"], [folder / f"ref.{x}.de" for x in "AB"]
    found = [score_files(outputs, references[:n], None, "de")[0]["bleu"] for n in (1, 2)]
    assert found == pytest.approx([36.98, 50.51], abs=0.005)
