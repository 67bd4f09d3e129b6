"""One update of a model, and the tensors that it changes."""

from collections.abc import Mapping
from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from longtail.models.hardware import autocast, choose_dtype
from longtail.models.model import Model
from longtail.subwords.vocabulary import BOS, PAD
from longtail.training.batches import Batch, ParallelData, Update
from longtail.training.objective import LIKELIHOOD, Objective
from longtail.training.ranks import ALONE, Ranks
from longtail.training.settings import Training


def features(model: Model, batch: Batch) -> dict[str, Tensor]:
    """Each decoder's view of the gold prefixes, from one pass of the encoder."""
    memory, found = model.encoder(batch.source), {}
    for name, decoder in model.decoders.items():
        targets = batch.targets[name]
        previous = F.pad(targets[:, :-1], (1, 0), value=BOS).where(targets != PAD, PAD)
        found[name] = decoder(memory, previous)
    return found


class _Losses(nn.Module):
    """Each decoder's summed loss. DistributedDataParallel needs all of it inside `forward`."""

    def __init__(self, model: Model, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self.dtype = model, dtype

    def forward(self, batch: Batch, objectives: Mapping[str, Objective]) -> dict[str, Tensor]:
        with autocast(self.model.device, self.dtype):
            return {
                name: objectives[name].loss(
                    states, self.model.decoders[name].projection, batch.targets[name]
                )
                for name, states in features(self.model, batch).items()
            }


class Trainer:
    def __init__(
        self,
        model: Model,
        objectives: Mapping[str, Objective],
        settings: Training,
        ranks: Ranks = ALONE,
    ) -> None:
        self.model, self.objectives, self.settings, self.ranks = model, objectives, settings, ranks
        self.dtype = choose_dtype(settings.precision, model.device)
        self.optimiser = torch.optim.Adam(model.parameters(), betas=settings.adam_betas, fused=True)
        # fp16 gradients underflow unless the loss is scaled up.
        self.scaler = torch.GradScaler(model.device.type, enabled=self.dtype == torch.float16)
        self._losses = _Losses(model, self.dtype)
        self._shared = DistributedDataParallel(self._losses) if ranks.count > 1 else None

    def backward(self, update: Update) -> Tensor:
        """Accumulate the gradient of the weighted mean over decoders of their losses per token."""
        whole = sum(objective.share for objective in self.objectives.values())
        scales = {n: o.share / whole / update.tokens[n] for n, o in self.objectives.items()}
        parts = []
        for batch in update.batches:
            is_last = batch is update.batches[-1]
            with self._shared.no_sync() if self._shared and not is_last else nullcontext():
                losses = (self._shared or self._losses)(batch, self.objectives)
                part = batch.counts * torch.stack([losses[n] * scales[n] for n in losses]).sum()
                # The ranks' gradients are averaged, where we need their sum.
                self.scaler.scale(part * self.ranks.count).backward()
            parts.append(part.detach())
        return torch.stack(parts).sum()

    def update(self, update: Update, rate: float) -> Tensor:
        self.model.train()
        loss = self.backward(update)
        if self.settings.clip_norm:
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm)
        self.optimiser.param_groups[0]["lr"] = rate
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        return loss

    @torch.no_grad()
    def dev_loss(self, dev: ParallelData) -> dict[str, float]:
        self.model.eval()
        plain = dict.fromkeys(self.objectives, LIKELIHOOD)
        sums = dict.fromkeys(plain, 0.0)
        for sentences in dev.batches(self.settings):
            for name, loss in self._losses(dev.batch(sentences, self.model.device), plain).items():
                sums[name] += float(loss)
        return {name: total / len(dev.targets[name].tokens) for name, total in sums.items()}

    def tensors(self) -> dict[str, Tensor]:
        """The weights, Adam's moments and the loss scale, by name."""
        tensors = {f"scaler/{k}": torch.tensor(v) for k, v in self.scaler.state_dict().items()}
        for name, parameter in self.model.named_parameters():
            tensors[f"weights/{name}"] = parameter.detach()
            tensors |= {f"{k}/{name}": v for k, v in self.optimiser.state[parameter].items()}
        return tensors

    @torch.no_grad()
    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, parameter in self.model.named_parameters():
            parameter.copy_(tensors[f"weights/{name}"])
            self.optimiser.state[parameter] = {
                key: tensors[f"{key}/{name}"].to(parameter.device, copy=True)
                for key in ("step", "exp_avg", "exp_avg_sq")
            }
        if "scaler/scale" in tensors:
            keys = self.scaler.state_dict()
            self.scaler.load_state_dict({key: tensors[f"scaler/{key}"].item() for key in keys})
