from pathlib import Path

from longtail.reporting.report import write_report

write_report(Path(snakemake.params.folder))
