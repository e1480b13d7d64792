"""Which values customers ask by, from the logs alone: before there is any table.

A code, an email or a name is known by its shape. Other words are values if agents take them up once a
customer has said them, and they are of one kind if they stand between the same words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from engine.dialogs import Dialog, language_of
from kbs.languages import stop_words
from kbs.text import EMAIL, FILLER, IDENTIFIER, Token, is_unspaced, joined, narrow, tokenize

MOST_TOKENS = 200  # of a message
LEAST_DIALOGS = 3
ORDINARY = 0.4  # a word in more than this share of the dialogs tells none from another
TAKEN_UP = 0.2  # how much likelier, as a share of dialogs, agents say a value once a customer has
LONGEST, LONGEST_UNSPACED = 3, 5  # words; characters
BOUND = 0.6  # share of a word's dialogs that a phrase must have to be a value in its place
OWN = 0.35  # share of its first and last word's dialogs; with less, that word only stands beside a value
MOST_PHRASES = 600
UNLIKE = 0.75  # cosine distance between the words around two values, past which they are of two kinds
LONG_NUMBER = 4  # digits; a shorter number is an amount, and is known by the word after it
BLANK, OTHERS = "…", "(others)"
CODE = re.compile(rf"\#?(?:{IDENTIFIER.pattern}|(?<![\d.,:])\d{{{LONG_NUMBER},}}(?![.,:]?\d))", re.VERBOSE)

Phrase = tuple[str, ...]
Said = list[tuple[bool, list[Token]]]
"""A dialog's messages: whether the customer's, and the tokens outside codes."""


@dataclass(frozen=True)
class ValueKind:
    """`pattern` is a shape such as A999, or the usual words around the values. Those come commonest first."""

    pattern: str
    dialogs: int
    values: tuple[str, ...]


def value_kinds(dialogs: Sequence[Dialog]) -> list[ValueKind]:
    """Those in the most dialogs first."""
    stops = FILLER | stop_words(language_of(dialogs))
    said: list[Said] = [
        [
            (m.role == "user", tokenize(CODE.sub("?", narrow(m.content)))[:MOST_TOKENS])
            for m in dialog.messages
            if m.role != "system"
        ]
        for dialog in dialogs
    ]
    shaped: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for number, (dialog, messages) in enumerate(zip(dialogs, said, strict=True)):
        for pattern, value in (*_codes(dialog), *_amounts_and_names(messages, stops)):
            shaped[pattern][value].add(number)
    kinds = [_kind(*one) for one in (*shaped.items(), *_grouped(_taken_up(said), said))]
    useful = (kind for kind in kinds if kind.dialogs >= LEAST_DIALOGS and len(kind.values) > 1)
    return sorted(useful, key=lambda kind: (kind.pattern == OTHERS, -kind.dialogs, kind.pattern))


def _kind(pattern: str, values: dict[str, set[int]]) -> ValueKind:
    commonest = sorted(values, key=lambda value: -len(values[value]))
    return ValueKind(pattern, len(set().union(*values.values())), tuple(commonest))


def _codes(dialog: Dialog) -> Iterator[tuple[str, str]]:
    """Each with its shape, unless the agent said it first."""
    told: set[str] = set()
    for message in dialog.messages:
        for code in (found[0] for found in CODE.finditer(narrow(message.content))):
            if message.role != "user":
                told.add(code)
            elif re.fullmatch(EMAIL, code):
                yield "a@a", code
            elif code not in told:
                yield re.sub("[a-z]+", "a", re.sub("[A-Z]", "A", re.sub(r"\d", "9", code))), code


def _amounts_and_names(said: Said, stops: Set[str]) -> Iterator[tuple[str, str]]:
    told: set[str] = set()
    for by_customer, tokens in said:
        if not by_customer:
            told.update(token.text for token in tokens if token.text.isalpha())
            continue
        for token, after in zip(tokens, [*(one.text for one in tokens[1:]), ""], strict=False):
            if ":" in token.text:
                yield "9:99", token.typed
            elif token.text[0].isdigit() and after.isalpha() and after not in stops:
                yield f"9 {after}", token.typed
        runs = groupby(tokens[1:], lambda t: t.typed.istitle() and t.gap == " " and t.text not in stops)
        for name in (list(run) for capital, run in runs if capital):
            if len(name) > 1 and told.isdisjoint(token.text for token in name):
                yield "Aa Aa", " ".join(token.typed for token in name)


def _phrases(tokens: Sequence[Token]) -> Iterator[tuple[int, Phrase]]:
    """Runs of words with no mark or number in them, each with its place."""
    for first, token in enumerate(tokens):
        phrase: Phrase = ()
        for one in tokens[first : first + (LONGEST_UNSPACED if is_unspaced(token.text) else LONGEST)]:
            if not one.text[0].isalpha() or (phrase and one.gap.strip(" -")):
                break
            phrase += (one.text,)
            if phrase[0] not in FILLER and one.text not in FILLER:
                yield first, phrase


def _taken_up(said: Sequence[Said]) -> dict[Phrase, set[int]]:
    """The phrases that agents say far more once a customer has, with the dialogs in which one has."""
    asked: dict[Phrase, set[int]] = defaultdict(set)
    echoed: Counter[Phrase] = Counter()
    unasked: Counter[Phrase] = Counter()
    for number, messages in enumerate(said):
        customers: set[Phrase] = set()
        agents: set[Phrase] = set()
        for by_customer, tokens in messages:
            here = {phrase for _, phrase in _phrases(tokens)}
            (customers if by_customer else agents).update(here - agents)
        for phrase in customers:
            asked[phrase].add(number)
        echoed.update(customers & agents)
        unasked.update(agents - customers)
    values = {
        phrase: found
        for phrase, found in asked.items()
        if len(found) >= LEAST_DIALOGS
        and len(found) + unasked[phrase] <= ORDINARY * len(said) + LEAST_DIALOGS
        if echoed[phrase] / (len(found) + 1) - unasked[phrase] / (len(said) - len(found) + 1) > TAKEN_UP
        if all(len(found) >= OWN * len(asked.get((word,), found)) for word in (phrase[0], phrase[-1]))
        or is_unspaced(phrase[0])
    }
    parts = {
        phrase[first:last]
        for phrase, found in values.items()
        for first in range(len(phrase))
        for last in range(first + 1, len(phrase) + (first > 0))
        if len(found) >= BOUND * len(values.get(phrase[first:last], ()))
    }
    whole = sorted(values.keys() - parts, key=lambda phrase: (-len(values[phrase]), phrase))
    return {phrase: values[phrase] for phrase in whole[:MOST_PHRASES]}


def _grouped(
    values: dict[Phrase, set[int]], said: Sequence[Said]
) -> Iterator[tuple[str, dict[str, set[int]]]]:
    from scipy.cluster.hierarchy import fclusterdata

    if len(values) < 2:
        return
    around: dict[Phrase, Counter[str]] = {phrase: Counter() for phrase in values}
    frames: dict[Phrase, Counter[str]] = {phrase: Counter() for phrase in values}
    for by_customer, tokens in (message for messages in said for message in messages):
        words = tuple(token.text for token in tokens)
        for first, phrase in (one for one in _phrases(tokens) if one[1] in values):
            before, after = words[max(0, first - 2) : first], words[first + len(phrase) :][:1]
            sides = (*before[-1:], BLANK), (*before, BLANK), (BLANK, *after)
            around[phrase].update(f"{by_customer} {side}" for side in sides)
            frames[phrase][joined((*before[-1:], BLANK, *after))] += by_customer
    sharing = Counter(side for sides in around.values() for side in sides)
    shared = [side for side, count in sharing.items() if count > 1]
    # The last column keeps a value with nothing in common from having no direction.
    counts = np.array([[*(sides[side] for side in shared), 1] for sides in around.values()])
    vectors = np.log1p(counts) * np.log1p(len(values) / np.count_nonzero(counts, axis=0))
    groups = fclusterdata(vectors, UNLIKE, "distance", "cosine", method="average")
    groups[np.bincount(groups)[groups] == 1] = 0
    for group in np.unique(groups):
        members = [phrase for phrase, own in zip(values, groups, strict=True) if own == group]
        [(frame, _)] = sum((frames[phrase] for phrase in members), Counter[str]()).most_common(1)
        yield frame if group else OTHERS, {joined(phrase): values[phrase] for phrase in members}
