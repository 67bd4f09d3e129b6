"""What each step is told. A job holds all that affects its result, and nothing else.

A job's fingerprint is its settings and the hashes of the files that it reads. The step reruns
exactly when that changes. Raise a job's VERSION when a change to the code alters its result.
"""

from longtail.study.jobs.job import Job
from longtail.study.jobs.lexicon import LexiconJob
from longtail.study.jobs.preparation import (
    CorpusJob,
    DownloadJob,
    EncodeJob,
    SubwordsJob,
    TextJob,
    WordsJob,
)
from longtail.study.jobs.pretrained import ConvertJob, FetchJob
from longtail.study.jobs.scoring import ChooseJob, MeasureJob
from longtail.study.jobs.training import TrainJob, WeightsJob
from longtail.study.jobs.translation import CombineJob, LanguageModelJob, OutsideJob, TranslateJob

# Each key names a rule of the workflow, and a module of `steps` with a `run(job, output, ...)`.
JOBS: dict[str, type[Job]] = {
    "download": DownloadJob,
    "corpus": CorpusJob,
    "text": TextJob,
    "words": WordsJob,
    "subwords": SubwordsJob,
    "fetch": FetchJob,
    "convert": ConvertJob,
    "encode": EncodeJob,
    "lexicon": LexiconJob,
    "weights": WeightsJob,
    "train": TrainJob,
    "translate": TranslateJob,
    "outside": OutsideJob,
    "language_model": LanguageModelJob,
    "combine": CombineJob,
    "measure": MeasureJob,
    "choose": ChooseJob,
}

__all__ = [
    "JOBS",
    "ChooseJob",
    "CombineJob",
    "ConvertJob",
    "CorpusJob",
    "DownloadJob",
    "EncodeJob",
    "FetchJob",
    "Job",
    "LanguageModelJob",
    "LexiconJob",
    "MeasureJob",
    "OutsideJob",
    "SubwordsJob",
    "TextJob",
    "TrainJob",
    "TranslateJob",
    "WeightsJob",
    "WordsJob",
]
