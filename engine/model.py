"""The engine's front door. The decoders load when one of these is called, and torch only to train."""

from collections.abc import Sequence

from engine.dialogs import Dialog, Teaching, language_of
from engine.interface import Model
from engine.progress import Progress, Step
from engine.settings import Settings
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase

__all__ = ["Model", "Progress", "Step", "index", "load", "prepare", "refit", "train"]


def train(
    dialogs: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    progress: Progress = lambda step: None,
    warm: bytes | None = None,
) -> Model:
    """Train on `dialogs`, which hold every dialog that `teaching` labels. `warm` is a model to go on from."""
    _check_device(settings.device)
    if settings.model == "sedst":
        from engine.papers.sedst.model import train_sedst

        return train_sedst(dialogs, kb, settings, teaching, progress, warm)
    from engine.learning.desks import shipped_priors, train_desk

    return train_desk(dialogs, kb, settings, teaching, shipped_priors(), progress, warm)


def refit(
    stored: bytes, decided: Sequence[Dialog], kb: KnowledgeBase, settings: Settings, teaching: Teaching
) -> Model | None:
    """The stored model, moved by the decisions alone: a fraction of a training. None if it cannot be."""
    if settings.model == "sedst":
        return None
    from engine.learning.desks import refit_desk, shipped_priors

    return refit_desk(decided, kb, settings, teaching, shipped_priors(), stored)


def load(stored: bytes, kb: KnowledgeBase, settings: Settings) -> Model:
    """The model that `to_bytes` stored, given the settings it was trained with."""
    if settings.model == "sedst":
        from engine.papers.sedst.model import load_sedst

        return load_sedst(stored, kb, settings)
    from engine.learning.desks import load_desk, shipped_priors

    return load_desk(stored, kb, settings, shipped_priors())


def index(dialogs: Sequence[Dialog], kb: KnowledgeBase, settings: Settings) -> None:
    """Index the tables now, for a forked training and the model loaded after it to share."""
    if settings.model != "sedst":
        from engine.turns.reader import Reader

        Reader(kb, settings.language or language_of(dialogs), {})


def prepare() -> None:
    """Load now what training would otherwise take seconds to load."""
    import scipy.optimize  # noqa: F401

    import engine.learning.desks
    import engine.search.learning.pointer
    import engine.training.trainer  # noqa: F401


def _check_device(device: str) -> None:
    import torch

    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AnnotatorError(
            f"torch cannot use --device {device} here. Leave it out to train on the CPU."
        ) from error
