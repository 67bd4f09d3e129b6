import re

import pytest
from generated import write_study
from running import snakemake


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        (
            "my data/train.de",
            lambda content: content + b"one more\n",
            "unequal line counts: my data/train.en has 1,500, my data/train.de has 1,501",
        ),
        ("my data/news.en", None, "my data/news.en: no such file"),
        (
            "my data/news.de",
            lambda content: b"ok\nGr\xfc\xdfe\n" + content,
            "my data/news.de, line 2: not UTF-8",
        ),
        (
            "tiny.yaml",
            lambda content: content.replace(b"warmup: 5", b"warm_up: 5"),
            r"tiny.yaml, line \d+: adaptive.fine_tuning.warm_up: .*did you mean 'warmup'",
        ),
        (
            "tiny.yaml",
            lambda content: content.replace(b"- 90", b"- 32K"),
            r"train.txt: .* 32,000 pieces; it supports \d+ to \d+",
        ),
    ],
    ids=["unequal", "missing", "not UTF-8", "mistyped key", "BPE size"],
)
def test_bad_input_stops_the_run_before_any_training(tmp_path, file, spoil, message):
    study, path = write_study(tmp_path), tmp_path / file
    if spoil:
        path.write_bytes(spoil(path.read_bytes()))
    else:
        path.unlink()
    result = snakemake(study)
    assert result.returncode != 0
    assert re.search(f"^error: .*{message}", result.stderr, re.M), result.stderr
    assert "Traceback" not in result.stderr
    assert "Training" not in result.stderr
    assert not (tmp_path / "results/tiny/state/.locks/study").exists()
