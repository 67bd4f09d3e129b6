from longtail.running.finishing import score_study
from longtail.running.session import errors_logged_to
from longtail.study.plan import Plan
from longtail.study.schema import Study

with errors_logged_to(snakemake.log[0]):
    score_study(Plan(Study.model_validate_json(snakemake.params.study)))
