"""The short cuts through text, against its tokens."""

from hypothesis import given, settings
from hypothesis import strategies as st

from kbs.memo import Memo
from kbs.text import IDENTIFIER, run_together, stretches, tokenize, words

PIECES = [*"aC1 .,:-_@#+()?'é中", "++", "555", "0207", "7946 0958", "ann", "x.org", " and so on "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, max_examples=300)
@given(st.lists(TEXTS, max_size=4))
def test_words_are_the_tokens_however_they_are_asked_for(texts):
    said = [tuple(token.text for token in tokenize(text)) for text in texts]
    assert list(map(words, texts)) == said
    assert run_together(texts) == ["".join(one).replace("?", "") for one in said]


@settings(derandomize=True, max_examples=300)
@given(TEXTS)
def test_every_identifier_lies_in_a_stretch(text):
    within = [found.span() for stretch in stretches(text) for found in IDENTIFIER.finditer(text, *stretch)]
    assert within == [found.span() for found in IDENTIFIER.finditer(text)]


def test_a_memo_stays_within_its_bound():
    odd = Memo(lambda number: number % 2, most=3)
    assert list(odd.places(range(10))) == [1, 3, 5, 7, 9]
    assert len(odd) <= 3
