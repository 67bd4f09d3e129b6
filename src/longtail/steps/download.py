"""Fetch one pinned wheel."""

from pathlib import Path

from longtail.corpus.catalogues import download_wheel
from longtail.steps.jobs import DownloadJob
from longtail.steps.resources import Resources


def run(job: DownloadJob, output: Path, resources: Resources) -> None:
    download_wheel(job.wheel, output)
