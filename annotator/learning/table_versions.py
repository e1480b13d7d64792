"""Labelling each dialog with the tables of its day."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from annotator.store.dialogs import PAGE
from annotator.store.tables import CACHED_VERSIONS, Archive
from annotator.store.versions import Digests
from engine.dialogs import Dialog
from engine.model import Model
from engine.predictions import Prediction
from kbs.knowledge import KnowledgeBase


class Labeller(NamedTuple):
    """`workers` may each be forked to `label` a batch. None is one a core."""

    label: Callable[[Iterable[Dialog]], Iterable[Prediction]]
    workers: int | None = 1


def by_day(archive: Archive, model: Model, load: Callable[[KnowledgeBase], Model]) -> Labeller:
    """`load` gives the same model over other rows. It cannot read other columns, and then has today's."""

    @lru_cache(CACHED_VERSIONS)
    def model_at(digests: Digests) -> Model:
        kb = archive.at(digests)
        same = all(kb.tables[name].columns == table.columns for name, table in archive.current.tables.items())
        return load(kb) if same and kb is not archive.current else model

    def label(dialogs: Iterable[Dialog]) -> Iterator[Prediction]:
        stream = iter(dialogs)
        while page := list(islice(stream, PAGE)):
            groups: dict[Digests, list[Dialog]] = {}
            for dialog in page:
                groups.setdefault(archive.history.of(dialog), []).append(dialog)
            found = {one.dialog_id: one for at, some in groups.items() for one in model_at(at).label(some)}
            yield from (found[dialog.id] for dialog in page)

    # Each worker would load the dated tables again, so they are loaded here, and each model forks its own.
    return Labeller(label) if archive.history.dated else Labeller(model.label, model.workers)
