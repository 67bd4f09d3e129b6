"""Train MEMT's language model on the training targets."""

from pathlib import Path

from longtail.combination.arpa import ARPA_FILE, write_arpa
from longtail.combination.kneser_ney import train_language_model
from longtail.corpus.files import raw_text
from longtail.lines import read_lines
from longtail.steps.resources import Resources
from longtail.study.jobs import LanguageModelJob


def run(job: LanguageModelJob, output: Path, resources: Resources) -> None:
    lines = read_lines(raw_text(job.corpus, "train", "target"))
    model = train_language_model(lines, job.order, job.unspaced_language)
    write_arpa(model, output / ARPA_FILE)
