from pathlib import Path

from longtail.running.finishing import report_stored_scores
from longtail.running.session import errors_logged_to

with errors_logged_to(snakemake.log[0]):
    report_stored_scores(Path(snakemake.params.folder))
