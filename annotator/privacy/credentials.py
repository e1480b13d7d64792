"""Passwords, tokens, security codes and official numbers in a text: by their shape, or the words before."""

import re
from collections.abc import Container, Iterator, Mapping
from itertools import islice

from stdnum import iban

from annotator.privacy.tokens import key, keys
from annotator.privacy.vocabulary import terms
from kbs.text import UNSPACED

Span = tuple[int, int]

SHAPED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        \$(?:2[abxy]?|argon2\w{1,2}|scrypt|pbkdf2[\w-]{0,10}|[156y])\$\S{8,} | pbkdf2[_:]\S{12,}
      | eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*
      | (?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|whsec_|shpat_|npm_)
        (?=[\w-]{0,80}\d)[\w-]{12,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
    )
    | -----BEGIN[ A-Z]{0,20}PRIVATE\ KEY-----(?P<pem>[^-]+)
    | (?i:[?&#](?:\w{0,20}(?:token|key|secret|password|sig|signature|auth)|pwd|code)=)
      (?P<parameter>[\w.%~+/-]{6,})
    | ://[^\s/:@]{1,64}:(?P<login>[^\s/@]{1,128})@""",
    re.VERBOSE | re.ASCII,
)
SHORTEST_RANDOM = 22
RANDOM = re.compile(
    rf"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{{{SHORTEST_RANDOM}}})(?:[A-Za-z]*\d+[A-Za-z]){{2}}[A-Za-z0-9]*"
)
MIXED = re.compile(r"(?=.{7})(?!.*\d\.\d)(?=.*[a-z])(?=.*[\d@#$%^&*!])")  # no version, nor a code in capitals
SENTENCE_END = re.compile(r"[.!?]\s|\n|$")
IBAN = re.compile(r"(?<![A-Za-z0-9])(?=([A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}))")
TYPED_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}) ?(?:\d ?){7,25}\d(?![A-Za-z0-9])")
NATIONAL = re.compile(r"(?<![\w-])(?:\d{3}-\d\d-\d{4}|\d{6}-[1-4]\d{6}|\d{3}\.\d{3}\.\d{3}-\d\d)(?![\w-])")
WORD = re.compile(rf"[{UNSPACED}]|[:=：]|[^\s:=：，。、{UNSPACED}][^\s，。、{UNSPACED}]*")
QUOTED = re.compile(r"""["“'‘«`「](.{3,80}?)["”'’»`」](?!\w)""")
SHORT_CODE = re.compile(
    r"(?<![A-Za-z\d_$€£#/.,-])(?<!\d:)(?:\d{3} \d{3}|\d(?: \d){2,7}|\d{3,8})(?![A-Za-z\d/%]|[.,:-]\d)"
)
SIX_DIGITS = re.compile(r"(?<![\w$€£#.,-])\d{3} ?\d{3}(?![\w-]|[.,]\d)")
PHRASE = re.compile(r"(?: is|:) +(?P<words>[^\W\d_]+(?: [^\W\d_]+){3,23})")
AFTER_LOGIN = re.compile(r"(?: is|:)? +\S{1,60} ?/ ?(?P<password>\S{6,80})")
NUMBER = re.compile(r"(?<![A-Za-z0-9])(?:[A-Z]{1,6} ?)?\d(?:[ .-]?\d|[A-Z]){4,30}(?:[ -]?[A-Z](?![\w']))?")
CLAUSE_ENDS = re.compile(r"[ \t]*(?:$|[^\w\s]|\n|(?:and|but|or|if|so|y|und|et)\b)")
TWO_DIGITS = re.compile(r"\d\d")
SHORTEST_OFFICIAL = 11  # characters
REACH = 40  # characters between a term and its value
MOST_WORDS = 6
NUMBERS = {
    "pin": SHORT_CODE,
    "said_pin": SHORT_CODE,
    "said_login": SIX_DIGITS,
    "official": NUMBER,
    "account": NUMBER,
}
ANNOUNCING = frozenset({*NUMBERS, "phrase", "handle", "password", "token", "stored_secret", "said_password"})
LONGEST_ANSWER = 8  # words of a message that only answers a question
TRIMMED = "\"'“”‘’«»`()[]<>.,;?"


def is_credential(cell: str) -> bool:
    return any(end - start >= len(cell) - 1 for start, end in (*shaped(cell[:300]), *official(cell[:50])))


def shaped(text: str) -> Iterator[Span]:
    for found in SHAPED.finditer(text):
        yield found.span(found.lastgroup or 0)


def random_looking(text: str) -> list[Span]:
    """Long runs in which letters and digits alternate, as in the keys of any service."""
    return [found.span() for found in RANDOM.finditer(text)] if len(text) >= SHORTEST_RANDOM else []


def official(text: str) -> Iterator[Span]:
    """IBANs and national numbers. One with a typo fails its check, and is still nearly someone's."""
    if len(text) < SHORTEST_OFFICIAL or not TWO_DIGITS.search(text):
        return
    yield from (found.span() for found in NATIONAL.finditer(text))
    for found in IBAN.finditer(text):
        ends = [
            n
            for n in range(len(found[1]), 14, -1)
            if not text[found.start() + n : found.start() + n + 1].isalnum()
        ]
        if length := next((n for n in ends if iban.is_valid(found[1][:n], check_country=False)), None):
            yield found.start(), found.start() + length
        elif typed := TYPED_IBAN.match(text, found.start()):
            yield typed.span()


def announced(text: str, cues: Mapping[int, frozenset[str]], everyday: Container[str]) -> Iterator[Span]:
    """The value after `my password is`, `CVV` or `passport no.`"""
    if all(map(ANNOUNCING.isdisjoint, cues.values())):
        return
    is_banked = any("official" in topics for topics in cues.values())
    numbers = NUMBERS | {"said_account": NUMBER} if is_banked else NUMBERS
    for end, topics in cues.items():
        if "phrase" in topics and (phrase := PHRASE.match(text, end)):
            yield phrase.span("words")
        if "handle" in topics and (login := AFTER_LOGIN.match(text, end)) and _is_odd(login["password"]):
            yield login.span("password")
        if topics & {"password", "token"} or ("stored_secret" in topics and text.startswith(":", end)):
            yield from _password(text, end, everyday, "password" in topics)
        if topics & {"password", "said_password"}:
            yield from _mixed_words(text, end)
        for topic, shape in numbers.items():
            found = shape.search(text, end, end + 2 * REACH) if topic in topics else None
            if (
                found
                and found.start() - end <= REACH
                and not re.search(r"[.!?]\s+\w\w+ ", text[end : found.start()])
            ):
                yield found.span()


def answered(text: str, asked: Container[str], everyday: Container[str]) -> Iterator[Span]:
    """The value in a short reply to a message with those topics."""
    if not asked or len(text.split()) > LONGEST_ANSWER:
        return
    for topic, shape in (("pin", SHORT_CODE), ("official", NUMBER)):
        if topic in asked:
            yield from (found.span() for found in shape.finditer(text))
    if "password" in asked or "token" in asked:
        said = list(WORD.finditer(text[: 10 * REACH]))
        for found in said:
            word = found[0].strip(TRIMMED)
            alone = len(said) == 1 and len(word) > 6 and word.isalpha() and not _is_plain(word, everyday)
            if _is_odd(word) or (alone and "password" in asked):
                yield _inner(found)


def _mixed_words(text: str, start: int) -> Iterator[Span]:
    """Those in the rest of a sentence about a secret: `my password for the app was X, and is now Y`."""
    ending = SENTENCE_END.search(text, start, start + 4 * REACH)
    before = ""
    for found in WORD.finditer(text, start):
        if ending and found.start() >= ending.start():
            return
        word = found[0].strip(TRIMMED + "!")
        if _is_odd(word) and MIXED.match(word) and key(before) not in terms()["article"]:
            yield _inner(found)
        before = word


def _inner(found: re.Match[str]) -> Span:
    start = found.end() - len(found[0].lstrip(TRIMMED))
    return start, start + len(found[0].strip(TRIMMED))


def _is_odd(word: str) -> bool:
    """Whether it is spelled as no word, amount, link or email address is."""
    if len(word) < 5 or re.search(r"://|^www\.|@.+\.[a-z]{2,}$|^\d+[-/.:]\d|^\d+-?[a-z]{1,10}$", word):
        return False
    return bool(re.search(r"\d|\w[_@#$%^&*+!]+\w|[a-z][A-Z].*[a-z][A-Z]", word))


def _is_plain(word: str, everyday: Container[str]) -> bool:
    said = key(word)
    return (
        said in everyday
        or said in terms()["condition"]
        or said.endswith(("ed", "ing", "ly", "ada", "ida", "iert"))
    )


def _password(text: str, end: int, everyday: Container[str], may_be_word: bool) -> Iterator[Span]:
    linked = False  # by `is` or a colon, after which even a plain word is the password
    for place, found in enumerate(islice(WORD.finditer(text, end, end + 10 * REACH), MOST_WORDS)):
        word, quoted = found[0].strip(TRIMMED), QUOTED.match(text, found.start())
        if found[0] in ":=：éè" or (keys(word) and terms()["copula"].issuperset(keys(word))):
            linked = True
            continue
        if quoted and linked:
            yield quoted.span(1)
            return
        is_last = linked and (word != found[0] or CLAUSE_ENDS.match(text, found.end()))
        is_odd = _is_odd(word) and (linked or place < 2)
        if is_odd or (may_be_word and is_last and len(word) > 3 and not _is_plain(word, everyday)):
            yield _inner(found)
            return
        if found[0][-1] in ".?!":
            return
        linked = False
