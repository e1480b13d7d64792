"""An export in hand: the dialogs chosen and split, shared among workers, and counted as they are written."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TypeVar

from annotator.exports.entry import Entry
from annotator.exports.making import Capacity, Maker
from annotator.exports.options import LOG_FORMATS, ExportOptions, ExportReport, Omission
from annotator.exports.splits import leaders, split_of
from annotator.exports.splits.customers import Customers
from annotator.grounding.contradictions import Wordings
from annotator.privacy import Policy, Privacy
from annotator.readers.documents import without_keys
from annotator.readers.files import read_whole
from annotator.readers.names import bare, listing
from annotator.store.tables import CACHED_VERSIONS
from annotator.values.records import Annotated
from engine.workers import batched, parallel_map
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase

BATCH = 100  # dialogs that a worker is given at once
LONGEST_PROMPT = 1_000_000  # characters: every line of the export repeats it
ANY = Capacity()
Made = TypeVar("Made")


@dataclass(frozen=True)
class Context:
    """What only the project knows. `sure` is the least confidence of a dialog, and of a call in any other."""

    language: str = "en"
    policy: Policy | None = None
    wordings: Wordings = field(default_factory=dict)
    sure: tuple[float, float] | None = None


@dataclass(frozen=True)
class Dialogs:
    """Those to export, as `rows` for the workers to `read`, and `everything` that they were chosen from.

    New splits and generated tools follow from all, so that two exports of different dialogs agree on both.
    """

    rows: Iterable[Any]
    read: Callable[[Iterable[Any]], Iterable[Annotated]]
    everything: Callable[[], Iterable[Annotated]]


class Export:
    """What a format's writer is given. `kb` has the real values: write only `shown` tables and entries."""

    def __init__(
        self, name: str, dialogs: Dialogs, kb: KnowledgeBase, options: ExportOptions, context: Context
    ) -> None:
        self.name, self.options, self.language, self.report = name, options, context.language, ExportReport()
        prompt = options.system_prompt
        self.prompt = read_whole(Path(prompt), LONGEST_PROMPT).strip() if prompt else ""
        self.dialogs, self.kb, self._context = dialogs, kb, context
        self._trains = options.format not in LOG_FORMATS
        self.privacy = Privacy(
            kb,
            context.language,
            context.policy,
            dialogs.everything if self._trains else None,
            redact=options.redacts,
            columns=options.redact_columns,
            public=self.prompt,
        )
        self._dropped = {bare(key) for key in options.drop_keys}
        self._keys_seen = {"reviewer", "note", "*"}
        self._omitted: set[int | None] = set()  # of the entry in hand: its exchanges' places, or None for all

    @cached_property
    def shown(self) -> KnowledgeBase:
        """The tables, for a format that writes them whole."""
        return self.privacy.tables()

    def entries(self, capacity: Capacity) -> Iterator[Entry]:
        """They are counted as written, unless the writer calls `omit` before it takes the next."""
        yield from self._counted(self._shared(iter, capacity))
        self._require_written()

    def rendered(self, render: Callable[[Entry], Iterable[Made]], capacity: Capacity = ANY) -> Iterator[Made]:
        """For a format that writes each entry by itself, so that workers can. `render` may call `omit`."""
        yield from self._shared(lambda some: chain.from_iterable(map(render, self._counted(some))), capacity)
        self._require_written()

    def _shared(self, finish: Callable[[list[Entry]], Iterable[Made]], capacity: Capacity) -> Iterator[Made]:
        """Each batch has a report of its own, as a worker cannot write in this one."""

        @lru_cache(CACHED_VERSIONS)
        def maker(past: KnowledgeBase | None) -> Maker:
            """A past version of the tables has today's tools: a training format has one schema."""
            kb, wordings = (
                past.with_tools(self.kb.tools.values()) if past else self.kb,
                self._context.wordings,
            )
            return Maker(
                kb, self.kb, self.options, capacity, self.privacy, self.language, wordings, self.prompt
            )

        def made(batch: list[Any]) -> tuple[list[Made], ExportReport, set[str]]:
            whole, self.report = self.report, ExportReport()
            entries = list[Entry]()
            for past, some in groupby(self._chosen(self.dialogs.read(batch), groups), lambda one: one.kb):
                dialogs = list(some)
                shown = list(map(self._without_keys, dialogs)) if self._dropped else dialogs
                entries += map(self._until_doubt, maker(past).entries(dialogs, shown), dialogs)
            done = list(finish(entries))
            part, self.report = self.report, whole
            return done, part, self._keys_seen

        if self._trains or self.options.with_results:
            self.report.left_out = self.privacy.left_out()
        self.report.replaced = self.privacy.replaced()
        groups = self._groups() if self.options.make_splits else {}
        batches = batched(self.dialogs.rows, BATCH)
        maker(None)  # the workers inherit these, and the indexes that the first batch builds
        if self._trains or self.options.redacts:
            self.privacy.redaction()
        first = map(made, islice(batches, 1))
        for done, part, keys in chain(first, parallel_map(made, batches, self.options.workers)):
            self.report.add(part)
            self._keys_seen |= keys
            yield from done

    def _counted(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            self._omitted.clear()
            self.report.doubtful += entry.cut
            for place, one in enumerate(entry.exchanges):
                if one.refusal:
                    self.omit(entry, one.refusal, place)
            self._count_marks(entry)
            whole, entry = entry, self._grounded(entry)
            if entry.cut and not any(message["role"] == "assistant" for message in entry.messages):
                is_doubt = len(entry.messages) == len(whole.messages)
                self.omit(
                    entry, f"the agent's first {'call is doubtful' if is_doubt else 'message is ungrounded'}"
                )
                continue
            yield entry
            if None not in self._omitted:
                self._count(entry)

    def _require_written(self) -> None:
        if not self.report.dialogs:
            if omitted := [one.reason for one in self.report.omitted if one.turn is None]:
                raise AnnotatorError(f"No dialog is left to export, so nothing was written: {omitted[0]}.")
            if self.report.unlabelled:
                raise AnnotatorError(
                    "No dialog to export is labelled yet, so nothing was written. Run `annotator train`, or "
                    "give --ungrounded keep for the chats without their calls."
                )
            chosen = f"has the split {self.options.split!r}" if self.options.split else "is left to export"
            raise AnnotatorError(f"No dialog {chosen}, so nothing was written. Check --only and --split.")
        if unknown := [key for key in self.options.drop_keys if bare(key) not in map(bare, self._keys_seen)]:
            raise AnnotatorError(
                f"--drop-key {unknown[0]}: no dialog has that key, so nothing was written. "
                f"Choose from {listing(sorted(self._keys_seen), 40)}."
            )

    def omit(self, entry: Entry, reason: str, place: int | None = None) -> None:
        """Record that the format cannot hold one of the exchanges or, with none given, the whole dialog."""
        turn = None if place is None else entry.exchanges[place].turn
        self.report.omitted.append(Omission(entry.id, turn, reason))
        self._omitted.add(place)

    def _chosen(self, dialogs: Iterable[Annotated], groups: dict[str, str]) -> Iterator[Annotated]:
        shares, wanted = self.options.make_splits, self.options.split
        for dialog in dialogs:
            if shares:
                split = split_of(groups.get(dialog.id, dialog.id), shares, self.options.seed)
                dialog = replace(dialog, extra={**dialog.extra, "split": split})
            if wanted is not None and str(dialog.extra.get("split")) != wanted:
                continue
            has_calls = dialog.calls or dialog.lookups
            is_labelled = has_calls or dialog.confidence or dialog.review.state != "unreviewed"
            if not is_labelled and self._trains and self.options.handling != "keep":
                self.report.unlabelled += 1  # it would teach that it needed no call
            elif has_calls or not self._is_doubted(dialog):
                yield dialog

    def _groups(self) -> dict[str, str]:
        customers = Customers(self.kb, self.options.group_by)
        groups = leaders(self.dialogs.everything(), customers)
        for key in customers.unmet.values():
            raise AnnotatorError(f"--group-by {key}: no dialog has that key, so nothing was written.")
        self.report.largest_group = 1 + max(Counter(groups.values()).values(), default=0)
        return groups

    def _is_doubted(self, dialog: Annotated) -> bool:
        sure = self._context.sure
        return sure is not None and dialog.review.state == "unreviewed" and dialog.confidence < sure[0]

    def _until_doubt(self, entry: Entry, dialog: Annotated) -> Entry:
        """Whoever judged the look-ups alone has not vouched for the other calls."""
        if not (self._trains and self._context.sure and (self._is_doubted(dialog) or dialog.review.of)):
            return entry
        made = [(one.call.turn, one.confidence, one.status) for one in dialog.calls]
        made += [(one.turn, one.confidence, one.status) for one in dialog.lookups if one.call is None]
        least = self._context.sure[1]
        doubts = [turn for turn, chance, status in made if status == "predicted" and chance < least]
        return entry.before(min(doubts)) if doubts else entry

    def _grounded(self, entry: Entry) -> Entry:
        turns, handling = frozenset(mark.turn for mark in entry.marks), self.options.handling
        if handling == "drop" and (ends := turns | {one.turn for one in entry.exchanges if not one.taught}):
            return entry.before(min(ends))
        if turns and handling == "mask":
            messages = [m | {"weight": 0} if n in turns else m for n, m in enumerate(entry.messages)]
            return entry._replace(messages=messages, masked=turns)
        if handling == "keep" and not all(one.taught for one in entry.exchanges):
            return entry._replace(exchanges=tuple(one._replace(taught=True) for one in entry.exchanges))
        return entry

    def _count_marks(self, entry: Entry) -> None:
        self.report.agent_messages += sum(message["role"] == "assistant" for message in entry.messages)
        self.report.ungrounded += len({mark.turn for mark in entry.marks})
        self.report.ungrounded_dialogs += bool(entry.marks)
        self.report.unsourced_calls += entry.unsourced
        for _, kind in sorted({mark[:2] for mark in entry.marks}):
            self.report.marks[kind] += 1

    def _count(self, entry: Entry) -> None:
        report = self.report
        report.dialogs += 1
        report.labels[entry.review.state] += 1
        if entry.split:
            report.splits[entry.split] += 1
        written = [one for place, one in enumerate(entry.exchanges) if place not in self._omitted]
        statuses = [one.status for one in entry.lookups] + [
            one.status for one in written for _ in one.lookups
        ]
        report.lookups += len(statuses)
        report.calls += len(entry.calls) + len(written)
        report.writes += [*(one.kind for one in entry.calls), *(one.kind for one in written)].count("write")
        statuses += [one.status for one in entry.calls if one.kind == "write"]
        for status in statuses + [one.status for one in written if one.kind == "write"]:
            report.statuses[status] += 1

    def _without_keys(self, dialog: Annotated) -> Annotated:
        def drops(key: str) -> bool:
            self._keys_seen.add(key)
            return bare(key) in self._dropped or ("*" in self._dropped and key != "split")

        review = dialog.review
        return replace(
            dialog,
            messages=[without_keys(message, drops, ("role", "content")) for message in dialog.messages],
            extra=without_keys(dialog.extra, drops),
            review=replace(
                review,
                reviewer=None if drops("reviewer") else review.reviewer,
                note=None if drops("note") else review.note,
            ),
        )
