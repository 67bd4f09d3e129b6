import json
import subprocess
import sys

import pytest
from running import longtail

from longtail.steps.jobs import JOBS


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ref").write_text("The cat sat on the mat.\nA dog ran in the park.\n")
    (tmp_path / "hyp").write_bytes(b"\xef\xbb\xbfThe cat sat on the mat.\r\n\r\n")
    (tmp_path / "short").write_text("The cat.\n")
    return tmp_path


def test_score_prints_the_documented_keys(folder):
    arguments = ["--lang", "EN", "--ref", "ref", "--train", "ref", "--multi-bleu", "ref", "hyp"]
    first, second = json.loads(longtail("score", "--json", *arguments, cwd=folder).stdout)
    assert list(first) == [
        *("system", "bleu", "chrf", "ttr", "hdd", "mtld"),
        *("bleu_high", "bleu_middle", "bleu_low", "signature"),
    ]
    assert set(second) - set(first) == {"p_sign", "p_bootstrap"}
    assert (first["bleu"], first["hdd"]) == (pytest.approx(100), None)
    assert second["bleu"] == pytest.approx(36.788, abs=1e-3)  # half as long: 100 / e
    table = longtail("score", *arguments, cwd=folder).stdout
    assert "36.79" in table
    assert "tok:none|smooth:none" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score --lang en --ref ref short", "unequal line counts: ref has 2, short has 1"),
        ("score --lang en --ref gone hyp", "gone: No such file or directory"),
        (
            "score --lang German --ref ref hyp",
            "--lang: 'German' is not a language code such as en or de",
        ),
        ("translate gone", "gone is not a model folder: it has no model.json"),
    ],
)
def test_bad_input_gets_one_plain_message(folder, arguments, message):
    result = longtail(*arguments.split(), cwd=folder, input="")
    assert (result.returncode, result.stdout, result.stderr) == (1, "", f"error: {message}\n")


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            [f"steps.{name}" for name in JOBS if name not in ("train", "translate")]
            + ["cli", "study.session", "study.scores", "reporting.report", "reporting.live"],
            "torch",
        ),
        (["steps.train", "steps.translate"], "snakemake"),
    ],
)
def test_steps_import_only_what_they_need(modules, unwanted):
    imports = "".join(f"import longtail.{module}\n" for module in modules)
    program = f"{imports}import sys\nsys.exit('{unwanted}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
