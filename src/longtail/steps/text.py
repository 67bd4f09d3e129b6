"""Normalise, tokenise and recase one side of a corpus."""

from pathlib import Path

from longtail.corpus.folder import raw_text
from longtail.lines import read_lines, write_lines
from longtail.parallel import ordered_map
from longtail.steps.jobs import TextJob
from longtail.steps.resources import Resources
from longtail.text import TextProcessor, prepared_text


def run(job: TextJob, output: Path, resources: Resources) -> None:
    processor = TextProcessor(job.language, job.casing)
    tokenised = output / "tokenised.partial"
    for name in ("train", *job.sets):
        lines = read_lines(raw_text(job.corpus, name, job.side))
        write_lines(tokenised, ordered_map(processor.tokenise, lines, resources.threads))
        if name == "train":
            processor.learn_casing(read_lines(tokenised))
        recased = ordered_map(processor.recase, read_lines(tokenised), resources.threads)
        write_lines(prepared_text(output, name), recased)
    tokenised.unlink()
    processor.save(output)
