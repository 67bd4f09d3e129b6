from longtail.reporting.report import write_report
from longtail.study.plan import Plan
from longtail.study.schema import Study

write_report(Plan(Study.model_validate_json(snakemake.params.study)))
