from longtail.reporting.tables import write_tables
from longtail.study.plan import Plan
from longtail.study.schema import Study

write_tables(Plan(Study.model_validate_json(snakemake.params.study)))
