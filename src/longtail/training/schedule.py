"""Learning-rate schedules."""

from longtail.training.settings import Training


def learning_rate(settings: Training, step: int, total_steps: int, plateaus: int) -> float:
    """Return the learning rate of update `step`, where the first update is 1.

    `plateaus` is the number of validations so far that brought no new best.
    """
    if step < settings.warmup:
        factor = step / settings.warmup
    elif settings.schedule == "inverse-sqrt":
        factor = (settings.warmup / step) ** 0.5
    elif settings.schedule == "linear":  # constant, then down to zero over the second half
        factor = min(1.0, 2 * (total_steps - step + 1) / total_steps)
    else:
        factor = settings.plateau_decay**plateaus
    return float(settings.learning_rate * factor)
