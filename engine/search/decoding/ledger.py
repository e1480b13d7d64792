"""The ledger: what a dialog's look-ups leave unexplained, on both sides."""

from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from engine.predictions import Unexplained
from engine.search.decoding.plans import Decoded
from engine.search.evidence.agent_mentions import AgentMention, Novelty
from engine.search.evidence.offered_rows import SURE
from engine.turns.reader import CACHED_TEXTS, Transcript
from engine.turns.statistics import Statistics
from engine.turns.text import Span, Text

LONG_NUMBER = 3  # digits; a shorter one from an agent is as likely a count or a manner of speech
NAME_WORDS = 2
MOST_OF_A_MESSAGE = 12


class Line(NamedTuple):
    turn: int
    span: Span
    side: Literal["agent", "customer"]

    def shown(self, transcript: Transcript) -> Unexplained:
        text = transcript.texts[self.turn]
        start, end = text.tokens[self.span[0]].start, text.tokens[self.span[1] - 1].end
        return Unexplained(self.turn, start, end, text.content[start:end], self.side)


class Ledger(NamedTuple):
    lines: list[Line]
    explained: list[tuple[int, AgentMention]]  # the agent's words that results account for, by turn

    def tally(self, turns: range) -> int:
        """The agent's lines."""
        return sum(line.side == "agent" and line.turn in turns for line in self.lines)


def ledger(decoded: Decoded, statistics: Statistics) -> Ledger:
    dialog, transcript = decoded.dialog, decoded.dialog.transcript
    held = list(_explained(decoded))
    used = _used(decoded).union(_counted(decoded))
    used.update([(turn, at) for turn, mention in held for at in range(*mention.span)])
    last = decoded.state.lookups[-1].turn if decoded.state.lookups else len(transcript.texts)
    lines, heard, read = list[Line](), set[str](), 0
    for turn, text in enumerate(transcript.texts):
        if by_customer := transcript.by_customer[turn]:
            spans = _typed(text, 1) if turn < last and (text.amounts or text.codes) else []
            for some in dialog.cues[turn].values():
                spans += [(c.mention.first, c.mention.last) for c, logit in some if logit > 0]
        else:
            spans = _typed(text, LONG_NUMBER) if text.amounts or text.codes else []
            for first, end in _capitalised(text):
                if (turn, first) not in used and not all(map(statistics.is_common, text.words[first:end])):
                    spans.append((first, end))
            for r in dialog.agent_mentions[turn]:
                if r.trust > SURE and r.novelty is Novelty.NEW:
                    spans.append(r.span)
        if not (left := spans and {span for span in spans if (turn, span[0]) not in used}):
            continue
        heard.update(*[earlier.words for earlier in transcript.texts[read:turn]])
        found, read = [], turn
        for span in sorted(left, key=lambda span: (span[0] - span[1], span)):
            tokens = [(turn, at) for at in range(*span)]
            if used.isdisjoint(tokens) and not heard.issuperset(text.words[slice(*span)]):
                used.update(tokens)
                found.append(Line(turn, span, "customer" if by_customer else "agent"))
        lines += sorted(found)[:MOST_OF_A_MESSAGE]
    return Ledger(lines, held)


def _explained(decoded: Decoded) -> Iterator[tuple[int, AgentMention]]:
    """Each span that a result so far holds, in its most trusted reading."""
    for turn, agent_mentions in decoded.dialog.agent_mentions.items() if decoded.state.lookups else ():
        if not agent_mentions:
            continue
        results = [candidate.searched for at, candidate in reversed(decoded.state.lookups) if at <= turn]
        spans: set[Span] = set()
        for r in sorted(agent_mentions, key=attrgetter("trust"), reverse=True):
            table, column, value = r.cell
            for _, reply, judged, _ in results if r.span not in spans else ():
                if reply.table == table and judged.result.intersect(reply.rowsets.holding(column, value)):
                    spans.add(r.span)
                    yield turn, r
                    break


def _counted(decoded: Decoded) -> Iterator[tuple[int, int]]:
    """The agent's tokens that give the size of a result so far."""
    for turn in decoded.dialog.agent_mentions:
        amounts = decoded.dialog.transcript.texts[turn].amounts
        sizes = amounts and {len(c.searched.judged.result) for at, c in decoded.state.lookups if at <= turn}
        for amount in amounts:
            if amount.kind == "number" and amount.value in sizes:
                yield from ((turn, at) for at in range(amount.first, amount.last))


def _used(decoded: Decoded) -> set[tuple[int, int]]:
    """The customer's tokens that went into a query."""
    asked = {(c.query.table, condition) for _, c in decoded.state.lookups for condition in c.query.conditions}
    return {
        (turn, at)
        for turn, tables in enumerate(decoded.dialog.cues)
        for table, found in tables.items()
        for cue, _ in found
        if (table, cue.condition) in asked
        for at in range(cue.mention.first, cue.mention.last)
    }


def _typed(text: Text, digits: int) -> list[Span]:
    """Codes, dates, times, and numbers of so many digits."""
    found = [(m.first, m.last) for m in text.codes]
    for amount in text.amounts:
        said = text.said(amount)
        # A lone number word is too often something else, as in "that one".
        worded = digits == 1 and (amount.value > 1 or amount.last - amount.first > 1)
        if (
            (amount.kind != "number" and not text.is_bare(amount))
            or sum(map(str.isdigit, said)) >= digits
            or worded
        ):
            found.append((amount.first, amount.last))
    return found


@lru_cache(CACHED_TEXTS)
def _capitalised(text: Text) -> list[Span]:
    """Runs of capitalised words, which may be names."""
    runs: list[Span] = []
    content, tokens = text.content, text.tokens
    for at in [at for at, token in enumerate(tokens) if content[token.start].isupper()]:
        joined = runs and runs[-1][1] == at and content[tokens[at - 1].end : tokens[at].start] == " "
        runs.append((runs.pop()[0] if joined else at, at + 1))
    return [(first, last) for first, last in runs if last - first >= NAME_WORDS]
