"""Text values, found whole, inflected, misspelt, by a part or by their initials."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from kbs.languages import stop_words
from kbs.linking.identifiers import IDENTIFYING, is_identifier
from kbs.linking.mentions import (
    CLOSENESS,
    EXACT,
    FUZZY,
    INITIALS,
    PARTIAL,
    Cell,
    CellIndex,
    Columns,
    Entries,
    Mention,
    Place,
    mention_at,
)
from kbs.linking.parts import header_keys, initials, parts, shared_ends
from kbs.linking.typos import Speller
from kbs.memo import Memo
from kbs.multimap import Prefixes
from kbs.reading.scan import Scan
from kbs.text import Token, is_hangul, is_unspaced, run_together, stem, text_of, words

LONGEST_VALUE = 40  # tokens; a longer cell is prose, which nobody repeats word for word
FEW_VALUES = 300  # a column with no more holds kinds and places, which people shorten freely
MOST_SHARERS = 3  # a part shared by more values than this stands for none of them
MOST_PARTS = 400_000  # of a column; in a long one, only the short values have parts
MOST_WORDS = 1_000_000  # of a column; in a long one, the longer values are prose too
ALWAYS_WORDS = 10  # of a value that no column is too long for
SHORTEST_SPLIT = 3  # letters: "guest house" spells guesthouse, but "is a" does not spell Isa
SHORTEST_FUZZY_PART = 7  # letters
PLURAL_ENDING = 2  # letters
SPOKEN = str.maketrans({"&": " and ", "+": " plus ", "#": " sharp "})
SIGN = re.compile(r"[&+#]|-\Z")
Match = tuple[Cell, int, int]
"""A cell, with the closeness of its key to it, and that of the worst word to the key."""


@dataclass(eq=False, slots=True)
class Run:
    """Words in a row, with the keys that they begin and the cells that they spell."""

    prefixes: list[tuple[str, int]]
    matches: list[Match]
    meant: dict[bool, list[tuple[str, str, str, str]]] = field(default_factory=dict)  # loosely, and exactly


NO_WORDS = Run([("", EXACT)], [])


class NameIndex:
    def __init__(self, columns: Columns, headers: Iterable[str], language: str) -> None:
        """`headers` are the names of all tables and columns."""
        self._language, self._stop_words = language, stop_words(language)
        # "hotel" names the table of that name, and not the Hotel Keen.
        self._headers = {stem(key, language) for header in headers for key in header_keys(header)}
        # Keys are a value's tokens run together, so that spacing and punctuation do not count.
        common: set[str] = set()
        rare: set[str] = set()
        keys: set[str] = set()

        def batches() -> Iterator[Entries]:
            for place, values in columns.items():
                for entries in self._entries(place, values, common if len(values) <= FEW_VALUES else rare):
                    keys.update(entries.keys)
                    yield entries

        self._cells = CellIndex(batches())
        self._prefixes, self._common, self._rare = Prefixes(keys), common, rare
        # Apart, so that a name with "Center" in it does not stop that word from meaning the area "centre".
        self._spellers = Speller(common, language, compounds=True), Speller(rare - common, language)
        self._forms = Memo(self._forms_of)
        self._opened = Memo[str, Run | None](lambda word: self._longer_by((NO_WORDS, word)))
        self._longer = Memo(self._longer_by)

    def mentions(self, scan: Scan) -> list[Mention]:
        """From each word, the runs that spell cells. None starts or ends within an identifier."""
        found: list[Mention] = []
        tokens, said, count, reach = scan.tokens, scan.said, len(scan.said), 0
        for first in self._opened.places(said):
            if tokens[first].inside:
                continue
            run, last, place, spelled = self._opened[said[first]], first + 1, len(found), []
            while run:
                if run.matches and (last == count or not tokens[last].inside):
                    spelled.append((last, run))
                if not run.prefixes or last == count or last - first == LONGEST_VALUE:
                    break
                run, last = self._longer[run, said[last]], last + 1
            while spelled:
                last, run = spelled.pop()
                # Within a longer value, only an exact one counts.
                if (meant := run.meant.get(last > reach)) is None:
                    meant = self._meant(tokens, first, last, run, last > reach)
                if meant:
                    reach = max(reach, last)
                    found[place:place] = [mention_at(tokens, first, last, *one) for one in meant]
        return found

    def _entries(self, place: Place, values: Sequence[str], vocabulary: set[str]) -> Iterator[Entries]:
        """A column's keys. The words that can be misspelt are added to `vocabulary`."""
        few, longest = len(values) <= FEW_VALUES, max(2, MOST_PARTS // (2 * len(values) + 1))
        values = _sayable(values)
        yield Entries(place, run_together(values), values)
        names, spoken = [], []
        shortened: dict[int, list[tuple[str, str]]] = {PARTIAL: [], INITIALS: []}
        for value in filterfalse(IDENTIFYING.fullmatch, values):
            if not (said := _name(value)):
                continue
            if SIGN.search(value):
                wording = value.translate(SPOKEN) + " minus" * value.endswith("-")
                spoken.append(("".join(words(wording.replace("-", " "))), value))
            vocabulary.update(said, ["".join(said)] if few and len(said) == 2 else ())  # for "tshirts"
            if 1 < len(said) <= longest:
                names.append(said)
                shortened[PARTIAL] += [(key, value) for key in parts(value, said, few, self._stop_words)]
            if few:
                shortened[INITIALS] += [(key, value) for key in initials(value, said)]
        yield Entries.of(place, spoken)
        shared = shared_ends(names, MOST_SHARERS)
        for how, pairs in shortened.items():
            sharers = Counter([key for key, _ in pairs])
            telling = [pair for pair in pairs if sharers[pair[0]] <= MOST_SHARERS and pair[0] not in shared]
            yield Entries.of(place, telling, how)

    def _forms_of(self, word: str) -> list[tuple[str, int]]:
        near = [] if word in self._stop_words and len(word) < SHORTEST_FUZZY_PART - 1 else self._spellers
        forms = [(word, EXACT), *dict.fromkeys(form for speller in near for form in speller.near(word))]
        # Airport and city codes add a letter to the initials: NYC for New York.
        return forms + [(word[:-1], INITIALS)] * (len(word) == SHORTEST_SPLIT and word.isalpha())

    def _longer_by(self, step: tuple[Run, str]) -> Run | None:
        run, word = step
        prefixes, matches = [], []
        for form, slip in [(word, EXACT)] if word[0].isdecimal() else self._forms[word]:
            for prefix, so_far in run.prefixes:
                if prefix and INITIALS in (so_far, slip):
                    continue
                key, distance = prefix + form, max(so_far, slip)
                if key in self._prefixes:
                    prefixes.append((key, distance))
                for cell, held in self._cells[key]:
                    if held != PARTIAL or self._is_part(key, distance, word if run is NO_WORDS else ""):
                        matches.append((cell, held, distance))
        return Run(prefixes, matches) if prefixes or matches else None

    def _is_part(self, key: str, distance: int, word: str) -> bool:
        """A part that is one `word` is a guess already: "starting" is not the Lucky Star."""
        if (root := stem(key, self._language)) in self._headers:
            return False
        if not word or distance == EXACT:
            return True
        is_known = word in self._common or word in self._rare
        if word in self._stop_words or (is_known and (distance == FUZZY or key not in self._common)):
            return False
        if distance == FUZZY:
            return len(key) >= SHORTEST_FUZZY_PART
        is_kin = stem(word, self._language) == root or not word.isascii()
        return is_kin and len(word) - len(key) <= PLURAL_ENDING

    def _meant(
        self, tokens: Sequence[Token], first: int, last: int, run: Run, loose: bool
    ) -> list[tuple[str, str, str, str]]:
        """The cells of a span with their closeness, without `loose` matches that another one reads better.

        The run keeps them, unless they depend on how its words are typed or on what stands before.
        """
        found: dict[Cell, int] = {}
        is_settled = True
        for cell, held, distance in run.matches:
            *_, value = cell
            if loose or held == distance == EXACT:
                is_settled &= not (held == INITIALS or "@" in value or is_hangul(value))
                if self._spells(tokens, first, last, value, held, distance):
                    found[cell] = min(max(held, distance), found.get(cell, INITIALS))
        exact = {cell: how for cell, how in found.items() if how == EXACT}
        if 0 < len(exact) < len(found):
            tables = {table for table, _, _ in exact}
            found = exact | {c: how for c, how in found.items() if c[0] not in tables and how != FUZZY}
        meant = [(*cell, CLOSENESS[how]) for cell, how in found.items()]
        if is_settled:
            run.meant[loose] = meant
        return meant

    def _spells(
        self, tokens: Sequence[Token], first: int, last: int, value: str, held: int, distance: int
    ) -> bool:
        """Whether tokens that run together into a value's key stand for the value."""
        span = tokens[first:last]
        if INITIALS in (held, distance):
            return (
                held == INITIALS
                and distance in (EXACT, INITIALS)
                and self._are_initials(span, value, distance)
            )
        if is_identifier(value):
            return distance == EXACT and (
                "@" not in value or text_of(span)[len(span[0].gap) :].lower() == value.strip().lower()
            )
        if is_hangul(value):  # a particle may follow it, but a short value starts its word
            before = tokens[first - 1].text if first and not span[0].gap else ""
            return len(span) > 2 or not (is_hangul(before) or before[:1].isdecimal())
        if held == PARTIAL and distance == FUZZY and sum(len(t.text) for t in span) < SHORTEST_FUZZY_PART:
            return False
        if len(span) > 1 and span[0].text.isdecimal() and span[1].text.isdecimal() and held == EXACT:
            return words(value)[0] == span[0].text  # "2-4 days" is not "24 days"
        if len(span) > 1 and not is_unspaced(value) and (value.isalpha() or held == PARTIAL):
            said = words(value)
            return all(len(token.text) >= SHORTEST_SPLIT or token.text in said for token in span) or all(
                len(token.text) == 1 for token in span
            )
        return True

    def _are_initials(self, span: Sequence[Token], value: str, distance: int) -> bool:
        if len(span) > 1:
            return all(len(token.text) == 1 for token in span) and all("." in t.gap for t in span[1:])
        word = span[0]
        if words(value)[0].startswith(word.text):  # ATL is Atlanta, but "car" is not Cardiff
            return word.typed.isupper()
        return word.typed.isupper() or (distance == EXACT and word.text not in self._stop_words)


def _name(value: str) -> tuple[str, ...]:
    said = words(value)
    return tuple(word for word in said if word != "?") if "?" in said else said


def _sayable(values: Sequence[str]) -> Sequence[str]:
    """Those that are no prose."""
    most = max(ALWAYS_WORDS, MOST_WORDS // (len(values) + 1))
    kept = [
        value
        for value in values
        if value.count(" ") < most and (len(value) <= LONGEST_VALUE or len(_name(value)) <= LONGEST_VALUE)
    ]
    return kept if len(kept) < len(values) else values
