"""What the wording of each exchange says of a search, by the classifiers that the logs have trained."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from engine.ngram_classifier import (
    ASKED,
    GOES_ON,
    OPENS,
    QUESTION,
    SUREST,
    UNSEEN,
    NgramClassifier,
    fold,
    scale,
)
from engine.turns.reader import Transcript
from engine.turns.text import Text

ROW = np.dtype("I")


class WordingScorer:
    """A classifier's `log_odds` for all the turns of a dialog, from that of the `folds` which never saw it.

    A message's features are looked up once, whichever exchanges and dialogs it stands in.
    """

    def __init__(self, folds: Sequence[NgramClassifier], cached: int) -> None:
        self._folds, self._heads = len(folds), folds[0].heads if folds else []
        if not self._heads:
            return
        # Row 0 is zeros, so that an exchange with no known feature has something to sum. The last has biases.
        self._weights = [np.array([[0.0] * len(self._heads), *one.weights]) for one in folds]
        features = list(enumerate(folds[0].features, 1))
        self._rows = {
            mark: {name.removeprefix(mark): row for row, name in features if name.startswith(mark)}
            for mark in ("", ASKED, QUESTION)
        }
        self._goes_on, self._opens = self._known("", [GOES_ON]), self._known("", [OPENS])
        self._of = lru_cache(2 * cached)(self._known_of)

    def _known(self, mark: str, features: Iterable[str]) -> bytes:
        return array(ROW.char, list(filter(None, map(self._rows[mark].get, features)))).tobytes()

    def _known_of(self, mark: str, *texts: Text) -> bytes:
        if len(texts) == 1:
            return self._known(mark, texts[0].frame)
        return self._known(mark, dict.fromkeys([part for text in texts for part in text.frame]))

    def log_odds(self, transcript: Transcript) -> dict[int, dict[str, float]]:
        """By turn and head."""
        turns, texts, heads = transcript.turns, transcript.texts, self._heads
        if not heads or not turns:
            return {turn: {} for turn in turns if self._folds}
        rows, starts, scales, known = bytearray(), [], [], self._of
        for turn in turns:
            request, found = transcript.requests[turn], known("", texts[turn])
            if request.stop < turn:
                found += self._goes_on
            else:
                found += known(ASKED, *texts[request.start : turn])
                found += known(QUESTION, texts[request.start - 1]) if request.start else self._opens
            starts.append(len(rows) // ROW.itemsize)
            scales.append(scale(len(found) // ROW.itemsize))
            rows += found or bytes(ROW.itemsize)
        weights = self._weights[fold(transcript)]
        sums = np.add.reduceat(weights.take(np.frombuffer(rows, ROW), 0), starts)
        odds = np.minimum(np.maximum((sums.T * scales).T + weights[-1], UNSEEN), SUREST).tolist()
        return {turn: dict(zip(heads, row, strict=True)) for turn, row in zip(turns, odds, strict=True)}
