"""SEDST's objectives, L1 (semi-supervised) and L2 (unsupervised), on a batch of turns."""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.papers.neural.vocabulary import PAD
from engine.papers.sedst.network import TINY, CopyFlow


@dataclass(frozen=True)
class Batch:
    messages: Tensor  # [B, 3, T]: the last reply, the user's words, the reply
    tags: Tensor  # [B, 3, T]: the columns that each word is a value of
    labels: Tensor  # [B, N]: the state span, or PAD throughout where the turn has no label


@dataclass(frozen=True)
class TurnLoss:
    """The loss's terms, each a mean over the batch, and each network's state to carry to the next turn."""

    terms: dict[str, Tensor]
    states: list[Tensor]


def span_loss(state: Tensor, labels: Tensor) -> Tensor:
    """[B]: −log P(labelled span). Zero where there is no label."""
    chances = state.gather(2, labels[..., None])[..., 0]
    return -((chances + TINY).log() * (labels != PAD)).sum(1)


def divergence(posterior: Tensor, prior: Tensor) -> Tensor:
    """[B]: Σ_i KL(q_i ‖ p_i). The posterior teaches, so no gradient reaches it."""
    teacher = posterior.detach()
    return (teacher * ((teacher + TINY).log() - (prior + TINY).log())).sum((1, 2))


def settled(state: Tensor, labels: Tensor) -> Tensor:
    """What the next turn copies from: the label where there is one. Gradients stop between turns."""
    certain = torch.zeros_like(state).scatter_(2, labels[..., None], 1.0)
    return torch.where(labels[..., None] != PAD, certain, state.detach())


def losses(
    networks: list[CopyFlow],
    batch: Batch,
    previous: list[Tensor],
    kl_weight: float,
    keywords: Tensor | None = None,
    noise: torch.Generator | None = None,
) -> TurnLoss:
    """L1 or, given the words allowed as `keywords`, L2. `networks` is the prior, then any posterior."""
    prior, *others = networks
    labels = batch.labels if keywords is None else None
    context = prior.encode(batch.messages[:, :2], batch.tags[:, :2], previous[0], noise)
    states = [prior.track(context, labels, keywords)]
    terms = {"response": -prior.likelihood(batch.messages[:, 2:], states[0], context, noise)}

    for posterior in others:
        hindsight = posterior.encode(batch.messages, batch.tags, previous[1], noise)
        states.append(posterior.track(hindsight, labels, keywords))
        terms["kl"] = kl_weight * divergence(states[1], states[0]) * (batch.labels[:, 0] == PAD)
        if labels is None:
            terms["reconstruction"] = -posterior.likelihood(batch.messages, states[1], None, noise)
    if labels is not None:
        terms["state"] = torch.stack([span_loss(state, labels) for state in states]).sum(0)

    return TurnLoss(
        {name: term.mean() for name, term in terms.items()},
        [settled(state, batch.labels) for state in states],
    )
