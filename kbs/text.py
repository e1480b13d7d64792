"""Text as tokens, in any script."""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate, chain, compress, count, repeat
from operator import not_
from typing import Any, NamedTuple

import Stemmer

from kbs.memo import Memo

ENGLISH: dict[str, Any] = json.loads(files("kbs").joinpath("english.json").read_text("utf-8"))
"""Word lists that give English a head start. Other languages learn the same from the logs."""

FILLER = frozenset(ENGLISH["filler"])
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces; Hangul glues particles on.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uff66-\uff9f"
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0900-\u0963\u0981-\u0de3\u200c\u200d"
LETTERS = rf"(?:[^\W\d_{UNSPACED}]|[{MARKS}])+"
CONTRACTION = r"['’](?i:s|t|m|d|ll|re|ve)\b"  # any other apostrophe parts words: l'hôtel, Bursa'da
SIGNED = r"(?<![A-Za-z])(?:[A-Za-z]{1,2}(?:\+\+|[+#](?![A-Za-z0-9]))|[A-Za-z](?: \+\+|-(?![\w-])))"
"""C++ is not C#, nor A- an A."""
COMMONEST = r"[A-Za-z]{2,}+(?=[ .,?!]|\Z)"  # changes no token, and spares most words the tests after it
TOKEN = re.compile(
    rf"(?![ .,])({COMMONEST}|\d{{1,2}}:\d\d(?!\d)|\d+(?:[.,]\d+)*|[{UNSPACED}]|{SIGNED}"
    rf"|{LETTERS}(?:{CONTRACTION})?|\?)"
)
UNPUNCTUATED = re.compile(
    r"#?(?:[A-Za-z]++(?:[-.]\b)?|\d++(?![.,:]\d)\.?|[ _@/()]|(?<![A-Za-z])-)*+", re.ASCII
)
"""Text whose tokens are its letters and digits, and nothing else."""
PUNCTUATION = b" #()-./@_"
IS_UNSPACED = re.compile(f"[{UNSPACED}]")

EMAIL = r"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)+"
PHONE = r"""(?<![\d.,:/-])(?:
    \+\d(?:[ ().-]{0,2}\d){7,14}
    | (?:1[ .-])?(?:\(\d{2,4}\)[ .-]?\d{3,4}[ .-]?|\d{3}[ .-]\d{3,4}[ .-])\d{4}
    | (?=(?:\d[ .-]?){9})0\d{1,4}(?P<gap>[ .-])\d{2,8}(?:(?P=gap)\d{2,8}){0,4}(?<!\d\d[.-]\d\d[.-]\d{4})
)(?![\d:])"""
CODE = r"""(?<![A-Za-z0-9_])(?:
    [A-Za-z0-9]++(?:_[A-Za-z0-9]++)+
    | (?:[A-Z]++-?\d|[A-Za-z]{1,2}\d|[A-Za-z]{3}-?\d{4}|(?=[A-Za-z0-9]{7,}+(?!:))\d++[A-Za-z]++\d)
      [A-Za-z0-9]*+(?:-[A-Z0-9]++)*
)"""
IDENTIFIER = re.compile(f"{EMAIL}|{PHONE}|{CODE}", re.VERBOSE)
STRETCH = re.compile(r"[\d@_](?:[^ ]++| (?![A-Za-z]))*+")
ASCII_STRETCH = re.compile(STRETCH.pattern, re.ASCII)  # is found three times as fast

WIDE_COMMA = re.compile("(?<=[０-９])，(?=[０-９])")  # any other ends a clause, with no space after it
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if wide != ord("，")}
NARROW |= str.maketrans("٫٬￥￦￡♯\u3000", ".,¥₩£# ")
# Letters that people type for each other, and that Unicode does not take apart.
PLAIN = str.maketrans("ıłøđىةँ", "ilodيهं") | dict.fromkeys(map(ord, " '’ـ़\u200c\u200d"))
PLAIN |= str.maketrans({"œ": "oe", "æ": "ae"})
NASAL = re.compile("[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])")  # Hindi writes it as a letter or as a dot: हिन्दी, हिंदी
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
SHORT = 24  # characters of a cell, a name or a word, which is met again and again


class Token(NamedTuple):
    """`text` is normalised; `start` and `end` place it in the original.

    `gap` is what stands before it, and `typed` its own spelling. It is `inside` an identifier, such as an
    email address, a phone number or a code, if it goes on from the token before.
    """

    text: str
    start: int
    end: int
    gap: str = " "
    typed: str = ""
    inside: bool = False


def _normal(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    apart = unicodedata.normalize("NFKD", word.casefold()).replace("и\u0306", "й")  # a letter, and no accent
    bare = NASAL.sub("ं", ACCENTS.sub("", apart).translate(PLAIN))
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", bare)) or word


_normals = Memo(_normal)


def narrow(text: str) -> str:
    """The text with full-width forms and Arabic number marks as ASCII has them, each in its place."""
    return text if text.isascii() else WIDE_COMMA.sub(",", text).translate(NARROW)


@lru_cache(1)  # a message is searched for each kind of identifier in turn
def stretches(text: str) -> list[tuple[int, int]]:
    """Where identifiers can be: from a word with a digit, `@` or `_` up to one that starts with a letter."""
    found = (ASCII_STRETCH if text.isascii() else STRETCH).finditer(text)
    return [(text.rfind(" ", 0, one.start()) + 1, one.end()) for one in found]


def tokenize(text: str) -> list[Token]:
    """Words, numbers, clock times and question marks; one token a character in unspaced scripts."""
    text = narrow(text)
    parts = TOKEN.split(text)
    typed, edges = parts[1::2], list(accumulate(map(len, parts)))
    starts, ends, inside = edges[:-1:2], edges[1::2], [False] * len(typed)
    for stretch in stretches(text):
        for found in IDENTIFIER.finditer(text, *stretch):
            for place in range(bisect_right(ends, found.start()) + 1, bisect_left(starts, found.end())):
                inside[place] = True
    fields = zip(map(_normals.__getitem__, typed), starts, ends, parts[::2], typed, inside)  # noqa: B905
    return list(map(tuple.__new__, repeat(Token), fields))  # a named tuple's own constructor runs in Python


def words(text: str) -> tuple[str, ...]:
    if len(text) <= SHORT:
        return _kept_words[text]
    chunks = text.split(" ")
    if " ++" in text or max(map(len, chunks)) > SHORT:  # the one token with a space in it
        return _words(text)
    return tuple(chain.from_iterable(map(_kept_words.__getitem__, chunks)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_normals.__getitem__, TOKEN.findall(narrow(text))))


_kept_words = Memo(_words)


def run_together(texts: Sequence[str]) -> list[str]:
    """Each text's words with nothing between them, and no question marks. A whole column is done at once."""
    plain = list(texts)
    others = list(compress(count(), map(not_, map(UNPUNCTUATED.fullmatch, plain))))
    for place in others:
        plain[place] = ""
    keys = "\n".join(plain).encode().lower().translate(None, PUNCTUATION).decode().split("\n")[: len(plain)]
    for place in others:
        keys[place] = "".join(_words(texts[place])).replace("?", "")
    return keys


def text_of(tokens: Sequence[Token]) -> str:
    """The text up to the end of its last token."""
    return "".join([token.gap + token.typed for token in tokens])


def stem(word: str, language: str) -> str:
    """What a token's inflections share. The token itself in a language with no stemmer."""
    stemmer = _stemmer(language)
    return (stemmer.stemWord(word) if stemmer else word) or word


@cache
def _stemmer(language: str) -> Any:
    try:
        return Stemmer.Stemmer(language, maxCacheSize=0)  # its cache is slower than stemming
    except KeyError:
        return None


def spaced(header: str) -> str:
    return CAMEL.sub(" ", header)


def header_words(header: str) -> tuple[str, ...]:
    """The telling words of a column's or table's name, camelCase split."""
    found = words(spaced(header))
    return tuple(word for word in found if word not in FILLER) or found


def is_unspaced(word: str) -> bool:
    return not word.isascii() and IS_UNSPACED.match(word) is not None


def is_hangul(word: str) -> bool:
    return "\uac00" <= word[:1] <= "\ud7a3"


def joined(tokens: tuple[str, ...]) -> str:
    """Tokens as a person would write them."""
    return re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", " ".join(tokens))
