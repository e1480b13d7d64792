"""A dialog's marks: the parts of the agent's messages that nothing before them bears out."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import repeat
from typing import Literal, NamedTuple

from annotator.grounding.claims import Claims, verbs_of
from annotator.grounding.clauses import language_of, read
from annotator.grounding.contradictions import Contradictions, Wordings
from annotator.grounding.exchanges import Exchange, planned, whole_chains
from annotator.grounding.replay import Replay
from annotator.grounding.rows import Rows
from annotator.grounding.sources import Sources
from annotator.grounding.staleness import without
from annotator.grounding.values import leaves, stated_values
from annotator.store.dialogs import as_dialog
from annotator.values.records import Annotated, AnnotatedCall, Annotation, Review
from engine.dialogs import Dialog
from kbs.binding import identifier
from kbs.binding.schemas import as_text
from kbs.knowledge import KnowledgeBase
from kbs.links import compared

Kind = Literal["unsourced", "contradicted", "stale", "action", "incomplete"]
MOST_ROWS = 20
LONGEST_QUOTE = 80  # characters
LONGEST_HOLD = 16  # words of a message that only asks the customer to wait
DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Mark(NamedTuple):
    """`text` stands at `start` in the agent message at `turn`. A `column` of a result says otherwise."""

    turn: int
    kind: Kind
    text: str
    start: int = 0
    column: str | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Checked(NamedTuple):
    """`keys` are those of the log whose values the calls use, such as the signed-in customer."""

    exchanges: list[Exchange]
    marks: tuple[Mark, ...]
    keys: dict[str, str]


class Grounder:
    """For one version of the tables, with their tools. Results hold the `shown` columns of `most_rows`."""

    def __init__(
        self,
        kb: KnowledgeBase,
        language: str = "en",
        wordings: Wordings | None = None,
        most_rows: int = MOST_ROWS,
        shown: Callable[[str, str], bool] = lambda table, column: True,
    ) -> None:
        self.kb, self._language = kb, language
        self.rows = Rows(kb, most_rows, language)
        self.replay = Replay(kb, self.rows, shown)
        self._contradictions = Contradictions(kb, language, wordings or {})
        self._verbs = verbs_of(kb, language)
        self._identifier = lru_cache(None)(lambda table: identifier(kb, table))
        self._schemas = {
            name: json.dumps([one.description, one.parameters], default=dict)
            for name, one in kb.tools.items()
        }

    def marks_of(self, dialog: Dialog, annotation: Annotation) -> tuple[Mark, ...]:
        """As an export marks the dialog, if it has these calls and look-ups."""
        messages = [{"role": one.role, "content": one.content} for one in dialog.messages]
        annotated = Annotated(dialog.id, messages, dict(dialog.keys), 1.0, Review(), annotation.lookups)
        return self.marks([replace(annotated, calls=annotation.calls or ())])[0]

    def marks(self, dialogs: Sequence[Annotated]) -> list[tuple[Mark, ...]]:
        def keeps(one: AnnotatedCall) -> bool:
            return one.call.tool in self.kb.tools or one.result is not None

        plans = [planned(dialog, self.kb, keeps, False) for dialog in dialogs]
        played = list(map(partial(self.replay.played, abridged=True), dialogs, plans))
        self.read_ahead(dialogs)
        return [checked.marks for checked in map(partial(self.check, calls=False), dialogs, played)]

    def read_ahead(self, dialogs: Sequence[Annotated]) -> None:
        """Fill the caches that `check` asks. Many texts in a row are read in half the time."""
        messages = [message for dialog in dialogs for message in dialog.messages]
        texts = [message["content"] or "" for message in messages]
        replies = [message["content"] or "" for message in messages if message["role"] == "assistant"]
        deque(map(stated_values, texts), 0)
        deque(map(read, texts, repeat(self._language)), 0)
        deque(map(self.rows.names.find, replies), 0)

    def check(
        self, dialog: Annotated, played: Sequence[Exchange], prompt: str = "", calls: bool = True
    ) -> Checked:
        """`prompt` is what the agent is told first, such as opening hours. The `calls` are checked too."""
        exchanges, keys = whole_chains(played), self._keys_used(dialog, played)
        sources, marks = Sources(self._language), list[Mark]()
        spoken = language_of((message["content"] or "" for message in dialog.messages), self._language)
        claims = Claims(self.kb, spoken, self._verbs, sources)
        for told in filter(None, [prompt, *keys.values()]):
            sources.hear(told)
        places: dict[int, list[int]] = {}
        for place, one in enumerate(exchanges):
            places.setdefault(one.turn, []).append(place)
        fresh: list[Exchange] = []
        for turn, message in enumerate(dialog.messages):
            text = message["content"] or ""
            if message["role"] != "assistant":
                sources.hear(text)
                if message["role"] == "user":
                    claims.hear(text)
                continue
            for place in places.get(turn, ()):
                if not (one := exchanges[place]).refusal:
                    if calls and not self._is_sourced(one, sources):
                        exchanges[place] = one._replace(taught=False)
                    sources.read(one)
                fresh.append(one)
            found = list(self._marks(turn, text, fresh, sources, claims))
            marks += reversed({one.text: one for one in reversed(found)}.values()) if found else ()
            if fresh and not self._only_waits(text):  # after "one moment", the answer is still to come
                fresh = []
        return Checked(exchanges, tuple(marks), keys)

    def _only_waits(self, text: str) -> bool:
        said = read(text, self._language)
        is_hold = "hold" in said.names and said.length <= LONGEST_HOLD and not said.asks
        return not said.clauses or (is_hold and not stated_values(text))

    def _marks(
        self, turn: int, text: str, fresh: Sequence[Exchange], sources: Sources, claims: Claims
    ) -> Iterator[Mark]:
        mark = partial(_mark, turn, text)
        held = [one for one in fresh if not one.refusal]
        if span := claims.unsupported(text, [one for one in held if not one.call.optional]):
            yield mark("action", text[slice(*span)], span[0])
        for said, column in self._contradictions.of(text, held, sources):
            yield mark("contradicted", said, column=column)
        for said, table, _ in self.rows.names.find(text):
            if not sources.has_text(said):
                was_read = any(one.found and one.found.query.table == table for one in held)
                yield mark("contradicted" if was_read else "unsourced", said)
        for value in sources.unaccounted(text, values) if (values := stated_values(text)) else ():
            yield Mark(turn, "unsourced", value.text, value.start)
        if held and any(one.stale for one in held) and not self._only_waits(text):
            yield Mark(turn, "stale", text[:LONGEST_QUOTE])
        if len(held) < len(fresh) and text.strip():
            yield Mark(turn, "incomplete", text[:LONGEST_QUOTE])

    def _is_sourced(self, one: Exchange, sources: Sources) -> bool:
        """Whether each id among its arguments was said, returned, or is offered by the tool itself."""
        bound = one.tool.binding.parameters if one.tool and one.tool.binding else ()
        ids = {
            p.path[-1] for p in bound if p.table in self.kb.tables and p.column == self._identifier(p.table)
        }
        for name, value in leaves(one.asked):
            text = as_text(value)
            shapes = [found.shape for found in stated_values(text) if found.text == text.lstrip("#")]
            is_id = name and (shapes == ["code"] or (name in ids and text.isdecimal()))
            if is_id and not sources.has_id(text) and not self._offers(one.call.tool, text):
                return False
        return True

    def _offers(self, tool: str, value: str) -> bool:
        return not value.isdecimal() and value in self._schemas.get(tool, "")

    def _keys_used(self, dialog: Annotated, exchanges: Sequence[Exchange]) -> dict[str, str]:
        """A key of the log is in no message, so a model that is not told it learns to invent it."""
        if not (exchanges and dialog.extra.keys() - {"split"}):
            return {}
        asked = [as_text(value) for one in exchanges if not one.refusal for _, value in leaves(one.asked)]
        linked, given = {link.key for link in self.kb.links if link.target is None}, set(map(compared, asked))
        has_day = any(map(DAY.match, asked))
        return {
            key: value
            for key, value in as_dialog(dialog.id, [], dialog.extra).keys
            if (compared(value) in given and (key in linked or len(value) > 3) and key != "split")
            or (has_day and key == "started")
        }


def _mark(turn: int, text: str, kind: Kind, said: str, start: int = 0, column: str | None = None) -> Mark:
    found = re.search(r"[\W_]*".join(map(re.escape, said.split())), text[start:], re.IGNORECASE)
    start, end = (start + found.start(), start + found.end()) if found else (0, len(text))
    return Mark(turn, kind, text[start:end][:LONGEST_QUOTE], start, column)


def without_stale(exchanges: Sequence[Exchange], marks: Sequence[Mark]) -> list[Exchange]:
    """A dump is later than its chats. A cell that a reply contradicts is left out of earlier results."""
    kept = []
    for one in exchanges:
        stale = {mark.column for mark in marks if mark.column and mark.turn >= one.turn}
        kept.append(one._replace(result=without(one.result, stale)) if stale and one.found else one)
    return kept
