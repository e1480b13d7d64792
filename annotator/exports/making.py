"""Dialogs made into entries: calls answered, grounding checked and people hidden.

Each step is taken for a whole batch before the next, which keeps its code in the processor's cache.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from annotator.exports.entry import Entry
from annotator.exports.lookups import Lookup, Lookups
from annotator.exports.options import LOG_FORMATS, ExportOptions
from annotator.exports.redacted import data_of, redacted, redacted_exchange
from annotator.grounding.contradictions import Wordings
from annotator.grounding.exchanges import GONE, Exchange, planned
from annotator.grounding.marks import Grounder, Mark, without_stale
from annotator.privacy import Privacy, Redaction, without_secrets
from annotator.values.records import Annotated, AnnotatedCall
from kbs.knowledge import KnowledgeBase


@dataclass(frozen=True)
class Capacity:
    """What a training format can hold: the calls that it `keeps` as they are, and why it refuses some.

    Any other read counts as its look-ups, which a format with tools will `express` as their calls.
    """

    refusal: Callable[[Exchange], str | None] = lambda exchange: None
    keeps: Callable[[AnnotatedCall], bool] = lambda call: False
    express: bool = False


@dataclass
class Maker:
    """For one version of the tables, `kb`. What is written has to fit `today`'s too."""

    kb: KnowledgeBase
    today: KnowledgeBase
    options: ExportOptions
    capacity: Capacity
    privacy: Privacy
    language: str
    wordings: Wordings
    prompt: str

    def __post_init__(self) -> None:
        options, self._trains = self.options, self.options.format not in LOG_FORMATS
        shown = cache(lambda table, column: not (self._trains and self.privacy.why_left_out(table, column)))
        self._grounder = Grounder(self.kb, self.language, self.wordings, options.max_rows, shown)
        has_rows = options.with_results or options.format == "csv" or options.redacts
        self._lookups = Lookups(self.kb, self._grounder.rows if has_rows else None, self.privacy)

    def entries(self, dialogs: list[Annotated], shown: list[Annotated]) -> list[Entry]:
        """`shown` are the same dialogs without the keys that are dropped."""
        entries = list(map(self._entry, shown))
        if self._trains:
            return list(self._for_training(entries, dialogs))
        marks = self._grounder.marks(dialogs) if self.options.marks else [()] * len(dialogs)
        found = [list(self._lookups.of(dialog)) for dialog in dialogs]
        return list(map(self._as_logged, entries, dialogs, found, marks))

    def _entry(self, dialog: Annotated) -> Entry:
        states = dialog.states if self._trains or self.options.with_states else ()
        return Entry(
            dialog.id,
            without_secrets(dialog.messages),
            without_secrets(dialog.extra),
            dialog.confidence,
            dialog.review,
            tuple(one for one in states if not one.query or self.today.fits(one.query)),
            () if self._trains else dialog.unexplained,
        )

    def _as_logged(
        self, entry: Entry, dialog: Annotated, found: list[Lookup], marks: tuple[Mark, ...]
    ) -> Entry:
        redaction = self._redaction(dialog, [], found) if self.options.redacts else None
        calls = (
            replace(one, result=without_secrets(one.result)) if one.result else one for one in dialog.calls
        )
        lookups = (self._lookups.shown(one, redaction) for one in found)
        entry = entry._replace(marks=marks, calls=tuple(calls), lookups=tuple(lookups))
        return redacted(entry, redaction, self.kb) if redaction else entry

    def _for_training(self, entries: list[Entry], dialogs: list[Annotated]) -> Iterator[Entry]:
        """Optional reads are added as context where that grounds more of the dialog."""
        masks = self.options.handling == "mask"
        for best, entry, dialog in zip(self._replayed(entries, dialogs), entries, dialogs, strict=True):
            if masks and _withheld(best) and any(one.call.optional for one in dialog.calls):
                best = min(best, *self._replayed([entry], [dialog], optional=True), key=_withheld)
            yield best

    def _replayed(
        self, entries: list[Entry], dialogs: list[Annotated], optional: bool = False
    ) -> list[Entry]:
        """Results and marks are of the real values."""
        played = [self._played(dialog, optional) for dialog in dialogs]
        redactions = list(map(self._redaction, dialogs, played))
        played = [
            [self._judged(one, its) for one in some] for some, its in zip(played, redactions, strict=True)
        ]
        self._grounder.read_ahead(dialogs)
        checked = list(map(self._checked, entries, dialogs, played))
        return list(map(partial(redacted, kb=self.kb), checked, redactions))

    def _played(self, dialog: Annotated, optional: bool) -> list[Exchange]:
        plan = [
            one._replace(refusal=GONE) if one.query and not self.today.fits(one.query) else one
            for one in planned(dialog, self.kb, self.capacity.keeps, self.capacity.express, optional)
        ]
        played = self._grounder.replay.played(dialog, plan)
        return [one._replace(result=without_secrets(one.result, self.privacy.cleared)) for one in played]

    def _redaction(
        self, dialog: Annotated, played: list[Exchange], found: Iterable[Lookup] = ()
    ) -> Redaction:
        return self.privacy.redaction(dialog.messages, data_of(dialog, found, played, self.kb), dialog.kb)

    def _judged(self, one: Exchange, redaction: Redaction) -> Exchange:
        """What the format refuses is judged as it is written."""
        if one.refusal:
            return one
        asked = redacted_exchange(one._replace(result=None), redaction, self.kb)
        return one._replace(refusal=self.capacity.refusal(asked))

    def _checked(self, entry: Entry, dialog: Annotated, played: list[Exchange]) -> Entry:
        check = partial(self._grounder.check, replace(dialog, extra=entry.extra), prompt=self.prompt)
        exchanges, marks, keys = check(played)
        if any(mark.column for mark in marks):  # a later message may have rested on such a cell
            exchanges, later, _ = check(without_stale(exchanges, marks))
            marks = tuple(sorted({*marks, *later}, key=lambda mark: mark[:4]))
        return entry._replace(marks=marks, exchanges=tuple(exchanges), keys=keys)


def _withheld(entry: Entry) -> int:
    return len({mark.turn for mark in entry.marks}) + entry.unsourced
