"""What an exchange's wording says of look-ups: logistic models that a company's own logs train."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from math import sqrt
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from engine.lbfgs import Floats, minimise
from engine.turns.reader import CACHED_TEXTS, Transcript
from engine.turns.text import Text

USUAL_SIZE = 40  # features of a short exchange; longer ones are scaled down to weigh as much
LEAST_EXCHANGES = 4  # that have a feature; a rarer one could only memorise the model's own guesses
LEAST_POSITIVE = 1.0
PENALTY = 1.0
ITERATIONS = 30
CORRECTIONS = 4  # that L-BFGS keeps; more cost time and change nothing
UNSEEN = -7.0  # log odds of what these logs never show
SUREST = 4.0
DECIMALS = 2
FOLDS = 3  # a dialog is judged by a model fitted to the others, which cannot just repeat its last labels
OPENING = 8  # messages
ASKED, QUESTION = "c ", "q "  # mark the features of the request, and of the agent's message before it
GOES_ON, OPENS = "<the agent goes on>", "<opening>"


@lru_cache(CACHED_TEXTS)
def _marked(text: Text, mark: str, pairs: bool) -> tuple[str, ...]:
    return tuple([mark + part for part in text.frame if pairs or " " not in part])


def before(transcript: Transcript, turn: int) -> list[str]:
    """The request that stands before `turn`, and the agent's message before that."""
    request = transcript.requests[turn]
    if request.stop < turn:
        return [GOES_ON]
    question = transcript.question(request.start) if request else None
    asked = chain.from_iterable(_marked(transcript.texts[at], ASKED, True) for at in request)
    return [*dict.fromkeys(asked), *(_marked(question, QUESTION, False) if question else [OPENS])]


def exchange(transcript: Transcript, turn: int) -> list[str]:
    return [*transcript.texts[turn].frame, *before(transcript, turn)]


def past(transcript: Transcript, turn: int) -> list[str]:
    """All that a bot would have: the request, and which columns each side has spoken of."""
    said = {
        f"{'asked' if by_customer else 'told'} {m.table} {m.column}"
        for text, by_customer in zip(transcript.texts[:turn], transcript.by_customer, strict=False)
        for m in text.plain
    }
    return [*before(transcript, turn), *sorted(said)]


@dataclass(frozen=True)
class NgramClassifier:
    """A logistic model for each of `heads`. `weights` has a row for each of `features`, then the biases."""

    heads: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    weights: list[list[float]] = field(default_factory=list)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {feature: row for row, feature in enumerate(self.features)}

    @cached_property
    def _matrix(self) -> NDArray[np.float64]:
        return np.array(self.weights)

    def log_odds(self, features: Sequence[str]) -> dict[str, float]:
        if not self.heads:
            return {}
        rows = [row for row in map(self._rows.get, features) if row is not None]
        found = self._matrix.take(rows, 0).sum(0) * scale(len(rows)) + self._matrix[-1]
        return dict(zip(self.heads, np.minimum(np.maximum(found, UNSEEN), SUREST).tolist(), strict=True))


def fold(transcript: Transcript) -> int:
    """By its words, so that a dialog's id does not change its labels."""
    words = chain.from_iterable([text.words for text in transcript.texts[:OPENING]])
    return crc32(" ".join(words).encode()) % FOLDS


def scale(size: int) -> float:
    return 1 / sqrt(size / USUAL_SIZE) if size > USUAL_SIZE else 1.0


def fit_classifiers(
    exchanges: Sequence[Sequence[str]],
    labels: Sequence[Mapping[str, float]],
    weights: NDArray[np.float64],
    earlier: Sequence[NgramClassifier] = (),
) -> tuple[NgramClassifier, ...]:
    """A model for each row of `weights`, which weighs the exchanges. `labels` are posteriors by head.

    Each is held near its `earlier` one, if there is one, and so keeps what more dialogs taught that.
    """
    from scipy.sparse import csr_array

    totals: Counter[str] = Counter()
    for found in labels:
        totals.update(found)
    had = earlier[0] if earlier else NgramClassifier()
    heads = sorted({head for head, total in totals.items() if total >= LEAST_POSITIVE}.union(had.heads))
    counts = Counter(chain.from_iterable(exchanges))
    common = (feature for feature, n in counts.items() if n >= LEAST_EXCHANGES)
    rows = {feature: row for row, feature in enumerate(dict.fromkeys((*had.features, *common)))}
    if not heads:
        return (NgramClassifier(),) * len(weights)
    known = [[row for row in map(rows.get, features) if row is not None] for features in exchanges]
    sizes = np.array(list(map(len, known)))
    values = np.repeat(np.array(list(map(scale, sizes)), np.float32), sizes)
    columns = np.fromiter(chain.from_iterable(known), np.int32)
    design = csr_array((values, columns, np.r_[0, sizes.cumsum()]), (len(known), len(rows)))
    wanted = np.array([[found.get(head, 0) for head in heads] for found in labels], np.float32).clip(0, 1)
    centres = [_widened(one, heads, len(rows)) for one in earlier or [had] * len(weights)]
    fitted = (
        _fit(design[np.flatnonzero(row)], wanted[row > 0], row[row > 0], centre)
        for row, centre in zip(weights, centres, strict=True)
    )
    return tuple(NgramClassifier(heads, list(rows), matrix.round(DECIMALS).tolist()) for matrix in fitted)


def _widened(classifier: NgramClassifier, heads: Sequence[str], features: int) -> NDArray[np.float32]:
    """Its features' weights, with zeros for the heads and the features that it lacks."""
    matrix = np.zeros((features, len(heads)), np.float32)
    if classifier.heads:
        matrix[: len(classifier.features), list(map(heads.index, classifier.heads))] = classifier.weights[:-1]
    return matrix


def _fit(
    design: Any, wanted: NDArray[np.float32], weights: NDArray[np.float64], centre: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Logistic regression on a sparse `design`, for each column of `wanted`. The last row has the biases."""
    from scipy.special import expit

    weight, base = weights.astype(np.float32)[:, None], (wanted.sum(0) + 1) / (len(wanted) + 2)
    spread = np.sqrt(np.r_[design.sum(0), len(wanted)][:, None] * base * (1 - base) + PENALTY)
    start = np.vstack([centre, np.log(base / (1 - base))])

    def loss(matrix: Floats) -> tuple[float, Floats]:
        now = matrix.astype(np.float32)
        scores, moved = design @ now[:-1] + now[-1], now[:-1] - centre
        chances = expit(scores)
        errors = weight * (chances - wanted)
        softplus = np.maximum(scores, 0) - np.log(np.maximum(chances, 1 - chances))
        total = (weight * (softplus - wanted * scores)).sum(dtype=float) + PENALTY * (moved**2).sum() / 2
        gradient = np.vstack([design.T @ errors + PENALTY * moved, errors.sum(0)])
        return float(total), gradient

    return minimise(loss, start, spread, ITERATIONS, CORRECTIONS)
