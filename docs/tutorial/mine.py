from longtail import Objective


class RareAndHard(Objective):
    """Give more weight to the rare subwords that the model still gets wrong."""

    strength: float = 1.0
    rare_below: int = 100

    def prepare(self, corpus):
        self.is_rare = corpus.counts < self.rare_below  # a flag for each subword

    def loss(self, batch):
        doubt = 1 - batch.gold_log_probs.detach().exp()  # [sentences, positions]
        weights = 1 + self.strength * doubt * self.is_rare[batch.target]
        return weights * batch.cross_entropy
