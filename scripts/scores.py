from longtail.study.plan import Plan
from longtail.study.schema import Study
from longtail.study.scores import write_scores

write_scores(Plan(Study.model_validate_json(snakemake.params.study)))
