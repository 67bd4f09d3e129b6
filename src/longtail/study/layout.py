"""Where a study's files go. Given "{wildcards}", these are the patterns of the rules."""

from pathlib import Path

RESULTS = Path("results")
Seed = int | str


class Layout:
    def __init__(self, study: str) -> None:
        self.root = RESULTS / study
        self.logs = self.root / "logs"
        self.scores = self.root / "scores.tsv"
        self.tables = self.root / "tables"
        self.report = self.root / "report.html"

    def wheel(self, sha256: str) -> Path:
        """Shared among studies, whose names cannot start with an underscore."""
        return RESULTS / "_downloads" / f"{sha256}.whl"

    def corpus(self, corpus: str) -> Path:
        return self.root / "corpora" / corpus / "raw"

    def text(self, corpus: str, side: str) -> Path:
        return self.root / "corpora" / corpus / "words" / side

    def subwords(self, corpus: str, vocabulary: str) -> Path:
        return self.root / "corpora" / corpus / "subwords" / vocabulary

    def model(self, corpus: str, model: str, seed: Seed) -> Path:
        return self.root / "models" / corpus / model / f"seed{seed}"

    def translations(self, corpus: str, producer: str, seed: Seed) -> Path:
        """The outputs of a model or a combination."""
        return self.root / "translations" / corpus / producer / f"seed{seed}"

    def measurements(self, corpus: str, system: str, seed: Seed) -> Path:
        return self.root / "measurements" / corpus / system / f"seed{seed}.json"


def translation_file(folder: Path, system: str, set_name: str) -> Path:
    return folder / f"{set_name}.{system}.txt"
