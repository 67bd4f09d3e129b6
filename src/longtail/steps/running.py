"""One job of the workflow, run and recorded."""

import importlib
from pathlib import Path

from longtail.provenance import PROVENANCE_FILE, Provenance, digest
from longtail.steps.jobs import JOBS
from longtail.steps.resources import Resources

# A training records itself, and the other two write a single file.
_UNRECORDED = ("train", "download", "measure")


def run_step(name: str, job_text: str, output: Path, resources: Resources) -> None:
    job = JOBS[name].model_validate_json(job_text)
    importlib.import_module(f"longtail.steps.{name}").run(job, output, resources)
    if name not in _UNRECORDED:
        inputs = {str(path): digest([path]) for path in dict.fromkeys(job.inputs)}
        provenance = Provenance.of(job.model_dump(mode="json"), inputs, threads=resources.threads)
        provenance.save(output / PROVENANCE_FILE)
