"""Text as tokens, in any script."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

import Stemmer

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
    rf"{COMMONEST}|\d{{1,2}}:\d\d(?!\d)|\d+(?:[.,]\d+)*|[{UNSPACED}]|{SIGNED}|{LETTERS}(?:{CONTRACTION})?|\?"
)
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
MAY_IDENTIFY = re.compile(r"[\d@_]")

WIDE_COMMA = re.compile("(?<=[０-９])，(?=[０-９])")  # any other ends a clause, with no space after it
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if wide != ord("，")}
NARROW |= str.maketrans("٫٬￥￦￡♯\u3000", ".,¥₩£# ")
# Letters that people type for each other, and that Unicode does not take apart.
PLAIN = str.maketrans("ıłøđىةँ", "ilodيهं") | dict.fromkeys(map(ord, " '’ـ़\u200c\u200d"))
PLAIN |= str.maketrans({"œ": "oe", "æ": "ae"})
NASAL = re.compile("[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])")  # Hindi writes it as a letter or as a dot: हिन्दी, हिंदी
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
SHORT = 24  # characters of a cell or a name, which is met again and again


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


_token = partial(tuple.__new__, Token)  # a named tuple's own constructor takes a third of tokenizing


@lru_cache(50_000)
def _normal(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    apart = unicodedata.normalize("NFKD", word.casefold()).replace("и\u0306", "й")  # a letter, and no accent
    bare = NASAL.sub("ं", ACCENTS.sub("", apart).translate(PLAIN))
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", bare)) or word


def narrow(text: str) -> str:
    """The text with full-width forms and Arabic number marks as ASCII has them, each in its place."""
    return text if text.isascii() else WIDE_COMMA.sub(",", text).translate(NARROW)


def tokenize(text: str) -> list[Token]:
    """Words, numbers, clock times and question marks; one token a character in unspaced scripts."""
    text = narrow(text)
    identifiers = IDENTIFIER.finditer(text) if MAY_IDENTIFY.search(text) else ()
    within = set[int]()
    for found in identifiers:
        within.update(range(found.start() + 1, found.end()))
    tokens, previous = [], 0
    for found in TOKEN.finditer(text):
        (start, end), typed = found.span(), found[0]
        inside = start in within and previous in within
        tokens.append(_token((_normal(typed), start, end, text[previous:start], typed, inside)))
        previous = end
    return tokens


def words(text: str) -> tuple[str, ...]:
    return _kept_words(text) if len(text) <= SHORT else _words(text)


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_normal, TOKEN.findall(narrow(text))))


_kept_words = lru_cache(20_000)(_words)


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
        return Stemmer.Stemmer(language)
    except KeyError:
        return None


def spaced(header: str) -> str:
    return CAMEL.sub(" ", header)


def header_words(header: str) -> tuple[str, ...]:
    """The telling words of a column's or table's name, camelCase split."""
    found = words(spaced(header))
    return tuple(word for word in found if word not in FILLER) or found


def is_unspaced(word: str) -> bool:
    return IS_UNSPACED.match(word) is not None


def is_hangul(word: str) -> bool:
    return "\uac00" <= word[:1] <= "\ud7a3"


def joined(tokens: tuple[str, ...]) -> str:
    """Tokens as a person would write them."""
    return re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", " ".join(tokens))
