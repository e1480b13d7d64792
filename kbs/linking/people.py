"""People's names, said in another order, in two parts, or by one word."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kbs.acts import acts
from kbs.languages import stop_words
from kbs.linking.identifiers import mostly, sampled
from kbs.linking.mentions import (
    CLOSENESS,
    INFLECTED,
    PARTIAL,
    CellIndex,
    Columns,
    Entries,
    Mention,
    Place,
    mention_at,
)
from kbs.reading.scan import Scan
from kbs.text import Token, header_words, is_unspaced, words

MOST_NAMESAKES = 12  # a word of more people's names stands for none of them
MOST_WORDS = 5
SHORTEST = 3  # letters
REACH = 7  # tokens from one part of a name to the other: "Ann, and my last name is Lee"
ROLES = frozenset(
    words("full recipient sender contact holder owner employee driver doctor staff student tenant people")
)


class PeopleIndex:
    def __init__(self, columns: Columns, language: str) -> None:
        self._stop_words = stop_words(language)
        people = {place: values for place, values in columns.items() if _are_people(*place, values, language)}
        self._words: set[str] = set()
        self._cells = CellIndex(entry for item in people.items() for entry in self._entries(*item))

    def _entries(self, place: Place, values: Sequence[str]) -> Iterator[Entries]:
        names = [(said, value) for value in values if _is_full(said := words(value))]
        namesakes = Counter(word for said, _ in names for word in set(said))
        self._words.update(word for word in namesakes if len(word) > 1)
        telling = {word for word, n in namesakes.items() if len(word) >= SHORTEST and n <= MOST_NAMESAKES}
        yield Entries.of(place, [(_pair(*said), value) for said, value in names if len(said) == 2], INFLECTED)
        pairs = [(_pair(said[0], w), value) for said, value in names if len(said) > 2 for w in set(said[1:])]
        pairs += [(word, value) for said, value in names for word in telling.intersection(said)]
        yield Entries.of(place, pairs, PARTIAL)

    def mentions(self, scan: Scan) -> Iterator[Mention]:
        if self._words.isdisjoint(scan.said):
            return
        tokens = scan.tokens
        named = [at for at, word in enumerate(scan.said) if word in self._words and _stands(tokens, at)]
        sure = {at for at in named if self._is_sure(tokens, at)}
        paired = set()
        for count, first in enumerate(named):
            for last in named[count + 1 : count + REACH]:
                if last == first + 1 or (last - first <= REACH and {first, last} <= sure):
                    for cell, how in self._cells[_pair(tokens[first].text, tokens[last].text)]:
                        paired |= {first, last}
                        yield mention_at(tokens, first, last + 1, *cell, CLOSENESS[how])
        for at in sorted(sure - paired):
            for cell, _ in self._cells[tokens[at].text]:
                yield mention_at(tokens, at, at + 1, *cell, "partial")

    def _is_sure(self, tokens: Sequence[Token], at: int) -> bool:
        """An everyday word, as Will is, is a name only by a capital that starts no sentence."""
        capital = at > 0 and tokens[at].typed.istitle() and "." not in tokens[at].gap
        return capital or tokens[at].text not in self._stop_words


def _are_people(table: str, column: str, values: Sequence[str], language: str) -> bool:
    """As in `customer`, `full_name` and the `name` of `patients`."""

    def is_person(header: str) -> bool:
        said = header_words(header)
        named = not ROLES.isdisjoint(word.removesuffix("s") for word in said)
        return named or any(act.name in ("word:customer", "word:human") for act in acts(said, language))

    said = header_words(column)
    if any(act.name == "word:name" for act in acts(said, language)):
        headed = is_person(column) or (len(said) == 1 and is_person(table))
    else:
        headed = len(said) == 1 and is_person(column)
    return headed and mostly(_is_full(words(value)) for value in sampled(values))


def _is_full(said: Sequence[str]) -> bool:
    return 1 < len(said) <= MOST_WORDS and all(word[0].isalpha() and not is_unspaced(word) for word in said)


def _stands(tokens: Sequence[Token], at: int) -> bool:
    """Whether the word is no piece of an email address or a code."""
    return not any(token.inside for token in tokens[at : at + 2])


def _pair(one: str, other: str) -> str:
    return " ".join(sorted((one, other)))
