"""Progress that is redrawn in place, under the messages of a run.

Trainers write their progress to files and one process draws it, so parallel jobs do not fight
over the terminal, and jobs on other machines show too.
"""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from longtail.study.plan import Plan
from longtail.training.monitor import is_training, last_progress


def progress_table(plan: Plan) -> Table:
    """Return a row with a progress bar for each training that is running now."""
    table = Table.grid(padding=(0, 1))
    is_small = len(plan.experiments) == len(plan.study.seeds) == 1
    for corpus, model, seed in plan.trainings:
        state = plan.layout.state(corpus, model, seed)
        if is_training(state) and (progress := last_progress(state)):
            name = model if is_small else f"{corpus} {model} seed {seed}"
            bar = ProgressBar(progress.total_steps, progress.step, width=16)
            table.add_row(Text(name, "bold"), bar, Text(str(progress)))
    return table


def show_progress(plan: Plan) -> AbstractContextManager[None]:
    """Draw the progress table on standard error until the block ends."""
    return shown_live(lambda: progress_table(plan))


@contextmanager
def shown_live(draw: Callable[[], RenderableType]) -> Iterator[None]:
    """Show what `draw` returns on standard error, afresh each second, until the block ends."""
    terminal = sys.stderr
    handlers = [
        handler
        for handler in logging.getLogger("snakemake.logging").handlers
        if isinstance(handler, logging.StreamHandler) and handler.stream is terminal
    ]
    live = Live(
        console=Console(file=terminal, soft_wrap=True),  # so that a long path can be copied
        get_renderable=draw,
        refresh_per_second=1,
        transient=True,
        redirect_stdout=False,
    )
    with live:
        # Rich has replaced sys.stderr with a stream that prints above the display.
        for handler in handlers:
            handler.setStream(sys.stderr)
        try:
            yield
        finally:
            for handler in handlers:
                handler.setStream(terminal)
