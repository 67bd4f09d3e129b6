"""Puts each model's lexicon into its folders, so that a copy of one has it too.

It is no part of the training's result. So learning it anew never costs a training.
"""

from longtail.lexicon.table import LEXICON_FILE
from longtail.models.files import CARD_FILE
from longtail.running.freshness import fault_of
from longtail.running.tasks import Task
from longtail.study.jobs.lexicon import lexicon_file
from longtail.study.plan import Plan
from longtail.training.workspace import link_or_copy


def hand_out_lexicons(plan: Plan, tasks: list[Task]) -> None:
    """A lexicon that is there already stays, since its owner may have corrected it."""
    by_output = {task.output: task for task in tasks}
    for corpus, model, seed in plan.trainings:
        training, lexicon = (
            plan.layout.model(corpus, model, seed),
            lexicon_file(plan, corpus, model),
        )
        places = [card.with_name(LEXICON_FILE) for card in training.glob(f"*/{CARD_FILE}")]
        lacking = [place for place in places if not place.exists()]
        if lacking and not any(fault_of(by_output[own]) for own in (training, lexicon.parent)):
            for place in lacking:
                link_or_copy(str(lexicon), str(place))
