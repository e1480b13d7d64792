"""Unknown words that stand where a column's values do: a value in no row, or a synonym not yet learned."""

from collections.abc import Iterator
from math import sqrt

from engine.factors import Features
from engine.search.factors.policy import Asked
from engine.turns.headers import Place
from engine.turns.statistics import Statistics
from engine.turns.text import Text, places
from kbs.knowledge import KnowledgeBase
from kbs.linking import Mention
from kbs.text import is_unspaced, joined

LIKELY = 0.1  # chance of a column's value beside a word, from which an unknown word there is a cue
LONGEST = 2  # words
LONGEST_UNSPACED = 5  # characters
WORDED = ("text", "list")
CLOSED = 3  # a column with so few values has them all: a strange word in their place is a synonym


def _strange(text: Text, statistics: Statistics) -> set[int]:
    rare = {at for at, word in enumerate(text.words) if not statistics.is_common(word) and word.isalpha()}
    return rare and rare - places(text.plain)


def _columns(statistics: Statistics, left: str, right: str) -> dict[str, float]:
    after, before = statistics.after.get(left, {}), statistics.before.get(right, {})
    return {key: after.get(key, 0) + before.get(key, 0) for key in after | before}


def values(text: Text, statistics: Statistics, kb: KnowledgeBase) -> Iterator[Mention]:
    """Short runs of words, one of them uncommon, as a value of each column that their neighbours suggest."""
    if not (strange := _strange(text, statistics)):
        return
    # A rare word of an unspaced script may well have a common character in it.
    allowed = strange | places(text.plain) | {at for at, word in enumerate(text.words) if is_unspaced(word)}
    for first in sorted(allowed):
        longest = LONGEST_UNSPACED if is_unspaced(text.words[first]) else LONGEST
        for last in range(first + 1, first + longest + 1):
            if last - 1 not in allowed:
                break
            if strange.isdisjoint(range(first, last)):
                continue
            for key, chance in _columns(statistics, *text.around(first, last)).items():
                table, _, column = key.partition("\t")
                found = kb.profiles.get(table, {}).get(column)
                if found and found.kind in WORDED and found.distinct > CLOSED and chance >= LIKELY:
                    yield text.mention(
                        first, last, table, column, joined(text.words[first:last]), "out of table"
                    )


def features(text: Text, m: Mention, statistics: Statistics) -> Features:
    said = text.words[m.first : m.last]
    chances = statistics.context(m.table, m.column, *text.around(m.first, m.last))
    return {
        Asked.OUT_OF_TABLE_CONTEXT: sum(map(sqrt, chances)),
        Asked.OUT_OF_TABLE_WORDS: len(said) > 1 and not is_unspaced(said[0]),
    }


def hinted(text: Text, statistics: Statistics) -> dict[Place, float]:
    """How surely an unknown word takes the place of each column's values, as in "reasonably priced"."""
    found: dict[Place, float] = {}
    for at in _strange(text, statistics):
        for key, chance in _columns(statistics, *text.around(at, at + 1)).items():
            table, _, column = key.partition("\t")
            found[table, column] = max(found.get((table, column), 0), round(sqrt(chance), 1))
    return found
