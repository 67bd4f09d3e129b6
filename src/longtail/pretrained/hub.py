"""Downloads from the Hugging Face hub, or from the mirror that HF_ENDPOINT names."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from longtail.errors import LongtailError
from longtail.pretrained import files


def resolve(name: str, revision: str | None) -> str:
    """Return the commit that a revision stands for, if it is of a model that we can run."""
    snapshot = _snapshot(name, revision, [files.CONFIG_FILE])
    files.check_family(snapshot, name)
    return snapshot.name


def fetch(name: str, revision: str | None, allow_pickle: bool, folder: Path) -> None:
    """Put one commit's files in `folder`. They come through the hub's own cache."""
    commit = resolve(name, revision)
    snapshot = _snapshot(name, commit, [*files.DESCRIPTIONS, *files.SAFE_WEIGHTS])
    if allow_pickle and not files.matching(snapshot, files.SAFE_WEIGHTS):
        _snapshot(name, commit, files.PICKLED_WEIGHTS)
    files.check_weights(snapshot, name, allow_pickle)
    for path in files.files_read(snapshot):
        shutil.copyfile(path, folder / path.name)
    files.Origin(name=name, commit=commit).save(folder / files.ORIGIN_FILE)


def _snapshot(name: str, revision: str | None, patterns: Sequence[str]) -> Path:
    disable_progress_bars()
    try:
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=list(patterns), ignore_patterns="*/*"
            )
        )
    except errors.GatedRepoError:
        fault = "is gated: accept its terms on its page at the hub, and run `hf auth login`"
    except errors.RevisionNotFoundError:
        fault = f"has no revision '{revision}'"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        fault = (
            f"is no folder (paths start from {Path.cwd()}), and no model on the hub. "
            "Check the name, or for a private model run `hf auth login`"
        )
    except (OSError, errors.HfHubHTTPError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        fault = f"could not be downloaded: {cause}\nIf you have its files, name their folder"
    raise LongtailError(f"{name} {fault}")
