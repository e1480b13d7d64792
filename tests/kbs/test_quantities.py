import subprocess
import sys
from datetime import date, time
from decimal import Decimal

import pytest
from babel.dates import format_date, format_time
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from babel.units import format_unit
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from kbs.languages import UNKNOWN, find_language
from kbs.markers import markers
from kbs.quantities import quantities, whole_readings
from kbs.reading.vocabulary import languages_with_words, vocabulary_for
from kbs.text import stem, tokenize, words

FRIDAY = date(2030, 3, 1)
LOCALES = "en en_IN fr de de_CH es it pt nl ru tr ar_EG id hi zh ja ko pl sv cs uk fi".split()  # noqa: SIM905
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def read(text, kind, language="en", today=None):
    found = quantities(text, tokenize(text), language=language, today=today)
    return [one for one in found if one.kind == kind]


def values(text, kind, language="en", today=None):
    return [one.value for one in read(text, kind, language, today)]


@pytest.mark.parametrize("locale", LOCALES)
@seeded
@given(st.integers(0, 10**10), st.integers(1, 999), st.sampled_from([10**3, 10**6]))
def test_a_number_that_babel_writes_is_read_back(locale, cents, count, scale):
    number = Decimal(cents) / 100
    for text in (
        format_decimal(number, locale=locale),
        format_decimal(number, locale=locale, numbering_system="default"),
        format_currency(number, "EUR", locale=locale),
    ):
        assert values(text, "number", locale)[0] == float(number), text
    assert read(format_currency(number, "EUR", locale=locale), "number", locale)[0].unit == "€"
    for length in ("long", "short"):
        text = format_compact_decimal(count * scale, format_type=length, locale=locale, fraction_digits=4)
        assert count * scale in values(text, "number", locale), text
        text = format_unit(count + 2, "mass-kilogram", length, locale=locale)
        assert (count + 2, "kilogram") in [one[3:5] for one in read(text, "number", locale)], text


@pytest.mark.parametrize("locale", LOCALES)
@seeded
@given(st.dates(date(2001, 1, 1), date(2060, 1, 1)), st.integers(0, 23), st.integers(0, 59))
def test_a_date_or_time_that_babel_writes_is_read_back(locale, day, hour, minute):
    for length in ("short", "medium", "long", "full"):
        text = format_date(day, length, locale=locale)
        assert int(day.strftime("%Y%m%d")) in values(text, "date", locale), text
    text = format_time(time(hour, minute), "short", locale=locale)
    assert 60 * hour + minute in values(text, "time", locale), text


@pytest.mark.parametrize("language", [code for code in languages_with_words() if code != "ar"])
@seeded
@given(st.integers(101, 999) | st.integers(11, 999).map(lambda n: 100 * n))
def test_a_number_in_words_is_read_back(language, number):
    text = RbnfEngine.for_language(language).format_number(number).text
    assert number in [one.value for one in whole_readings(text, language)], text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "one point five thousand", [(1500, "")]),
        ("en", "$0.5m", [(500_000, "$")]),
        ("en", "5m", [(5_000_000, ""), (5, "meter")]),
        ("en", "a grand", [(1000, "")]),
        ("en", "two and a half grand", [(2500, "")]),
        ("en", "half a million bucks", [(500_000, "$")]),
        ("en", "5 lakh", [(500_000, "")]),
        ("en", "two fifty", [(250, "")]),
        ("en", "1.200,50 or 1 200 000", [(1200.5, ""), (1_200_000, "")]),
        ("en", "1.250", [(1.25, ""), (1250, "")]),
        ("en", "$1.250", [(1250, "$")]),
        ("en", "１，２００ ٣٥", [(1200, ""), (35, "")]),
        ("en", "USD200", [(200, "$")]),
        ("en", "2 pounds", [(2, "£"), (2, "pound")]),
        ("en", "point five million, 1k5", [(500_000, ""), (1500, "")]),
        ("en", "two t-shirts, 2 t, an AC adapter, one way", [(2, ""), (2, "tonne"), (2, "")]),
        ("en", "at this point five people", [(5, "")]),
        ("en", "ten dollars fifty, 9 dollars and 5 cents", [(10.5, "$"), (9.05, "$")]),
        ("en", "900 dollars 20 minutes away", [(900, "$"), (20, "minute")]),
        ("fr", "12€50, 12 euros 50, 1 kilo 200", [(12.5, "€"), (12.5, "€"), (1.2, "kilogram")]),
        ("hi", "पंद्रह सौ, पन्द्रह सौ, पौने दो लाख बता दो", [(1500, ""), (1500, ""), (175_000, "")]),
        ("zh", "两三百，三块五", [(200, ""), (300, ""), (3.5, "¥")]),
        ("en", "1/2 kg", [(0.5, "kilogram")]),
        ("en", "an hour and a half", [(1.5, "hour")]),
        ("en", "200 in Bursa", [(200, "")]),
        ("en", "$900 a month", [(900, "$")]),
        ("en", "under 2k 3 bedrooms", [(2000, ""), (3, "")]),
        ("en", "2–3k", [(2000, ""), (3000, "")]),
        ("en", "500-2k", [(500, ""), (2000, "")]),
        ("en", "between two hundred and three hundred", [(200, ""), (300, "")]),
        ("en", "between five hundred and two thousand", [(500, ""), (2000, "")]),
        ("en", "a lamp, that one, wait a second", []),
        ("en", "ORD-51650 ann_lee_6181 a.b12@example.com +1 (202) 555-0112 01223 323737", []),
        ("fr", "une lampe à 1,5k", [(1500, "")]),
        ("de", "zweieinhalb Kilo", [(2.5, "kilogram")]),
        ("ar", "ألف وخمسمائة دولار", [(1500, "$")]),
        ("hi", "डेढ़ लाख, साढ़े तीन हज़ार", [(150_000, ""), (3500, "")]),
        ("zh", "50-100元", [(50, "¥"), (100, "¥")]),
        ("zh", "一百五，一百零五，3万5千", [(150, ""), (105, ""), (35_000, "")]),
        ("zh", "找一家便宜一点的", []),
        ("ja", "百五円", [(105, "¥")]),
        ("ko", "이 가방은 5만이하", [(50_000, "")]),
        (UNKNOWN, "blorp 25 zib", [(25, "")]),
    ],
)
def test_amounts(language, text, expected):
    assert [(one.value, one.unit) for one in read(text, "number", language)] == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "17h30", "17:30"),
        ("en", "half past five", "5:30 17:30"),
        ("en", "quarter to six in the evening", "17:45"),
        ("en", "ten past five pm", "17:10"),
        ("en", "5.30 p.m.", "17:30"),
        ("en", "530pm", "17:30"),
        ("en", "0930", "9:30"),
        ("en", "12 am, noon", "0:00 12:00"),
        ("en", "2-4pm", "14:00 16:00"),
        ("en", "I am 5 minutes away, with $7", ""),
        ("fr", "six heures moins le quart, ou l'après-midi", "5:45 17:45"),
        ("de", "halb sechs am Montag", "5:30 17:30"),
        ("es", "las cinco y media de la tarde", "17:30"),
        ("hi", "शाम साढ़े पाँच बजे", "17:30"),
        ("zh", "下午三点半", "15:30"),
        ("ja", "9時15分に3時間", "9:15 21:15"),
        ("ko", "오후 3시 반", "15:30"),
        ("ko", "오후 6시 10분 전", "17:50"),
        ("zh", "差一刻六点", "5:45 17:45"),
        ("de", "fünf vor halb sechs", "5:25 17:25"),
        ("ru", "полшестого вечера, без четверти шесть", "17:30 5:45 17:45"),
        ("hi", "दोपहर ढाई बजे", "14:30"),
        ("ar", "الساعة الخامسة والنصف", "5:30 17:30"),
    ],
)
def test_times(language, text, expected):
    assert [
        "{}:{:02}".format(*divmod(int(m), 60)) for m in values(text, "time", language)
    ] == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "tomorrow", [20300302]),
        ("en", "the day after tomorrow", [20300303]),
        ("en", "next Friday", [20300308]),
        ("en", "next Sunday", [20300310, 20300303]),
        ("en", "this Sunday", [20300303]),
        ("en", "Tuesday next week", [20300305]),
        ("en", "last Friday", [20300222]),
        ("en", "in three days", [20300304]),
        ("en", "a week from tomorrow", [20300309]),
        ("en", "two days before next Friday", [20300306]),
        ("en", "for a week from tomorrow, or two days from tomorrow", [20300302, 20300302]),
        ("en", "Friday after next", [20300315, 20300308]),
        ("en", "we'd sat in the sun, this Sat", [20300302]),
        ("en", "yesterday's order", [20300228]),
        ("pt", "a segunda opção, na próxima segunda", [20300304]),
        ("en", "two weeks ago", [20300215]),
        ("en", "the 11th", [20300311, 20300211, 11]),
        ("en", "4th of next month", [20300404, 4]),
        ("en", "Thursday the twenty-first of March", [20300321, 321]),
        ("en", "March 3-5", [20300303, 303, 20300305, 305]),
        ("en", "3/4/2031", [20310304, 20310403]),
        ("en", "21MAR2031", [20310321]),
        ("en", "the second one may do, rated 4.5.", []),
        ("fr", "3/4/2031", [20310403, 20310304]),
        ("fr", "vendredi prochain", [20300308]),
        ("de", "Guten Morgen, übermorgen", [20300303]),
        ("es", "mañana por la mañana", [20300302]),
        ("hi", "कल", [20300302, 20300228]),
        ("zh", "下周五", [20300308]),
        ("ko", "3월 5일", [20300305, 305]),
    ],
)
def test_dates(language, text, expected):
    assert values(text, "date", language, FRIDAY) == expected


@pytest.mark.parametrize("text", ["from the 12th to the 15th", "the 12th through the 15th", "12-15th"])
def test_a_range_of_ordinals_may_be_days(text):
    assert values(text, "date") == values(text, "number") == [12, 15]


@pytest.mark.parametrize("text", ["tomorrow", "next Friday", "in 3 days", "2 days after tomorrow"])
def test_a_relative_date_with_no_today_is_a_span_with_no_value(text):
    assert [(one.value, one.relative) for one in read(text, "date")] == [(0, True)]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "no more than 5", [("no more than", "AT_MOST")]),
        ("en", "I don't want to pay over $200", [("don't want to pay over", "AT_MOST")]),
        ("en", "no, over 200", [("no", "NOT"), ("over", "AT_LEAST")]),
        ("en", "at most 3, 200 at most", [("at most", "AT_MOST"), ("at most", "OR_LESS")]),
        ("en", "4+ stars <$200", [("", "OR_MORE"), ("", "AT_MOST")]),
        ("en", "from 2 until 4 pm", [("from 2 until 4 pm", "RANGE")]),
        ("en", "2 and 3", []),
        ("en", "which is the most affordable?", [("most affordable", "LOWEST")]),
        ("en", "first I need any bar, and one last thing", []),
        ("en", "between 2 & 3, 5..9", [("between 2 & 3", "RANGE"), ("5..9", "RANGE")]),
        ("en", "not willing to pay over 5", [("not willing to pay over", "AT_MOST")]),
        ("en", "the most I can pay is 5", [("the most I can pay is", "AT_MOST")]),
        ("en", "nut-free, with free parking", [("free", "NOT_THAT")]),
        ("en", "any colour but red, but cheap", [("but", "EXCEPT")]),
        ("en", "red or blue, 3 or more", [("or", "OR"), ("or more", "OR_MORE")]),
        ("en", "my last name, my last order", [("last", "HIGHEST")]),
        ("en", "the day after tomorrow", []),
        ("fr", "pas plus de 300 €, le moins cher", [("pas plus de", "AT_MOST"), ("le moins cher", "LOWEST")]),
        ("hi", "500 से ज़्यादा नहीं", [("से ज़्यादा नहीं", "OR_LESS")]),
        ("zh", "不错，从50到100元，不超过5", [("从50到100元", "RANGE"), ("不超过", "AT_MOST")]),
        ("ko", "안녕하세요 가죽 말고", [("말고", "NOT_THAT")]),
    ],
)
def test_markers(language, text, expected):
    tokens = tokenize(text)
    found = markers(text, tokens, language)
    spans = [text[tokens[m.first].start : tokens[m.last - 1].end] if m.first < m.last else "" for m in found]
    assert list(zip(spans, (m.meaning.name for m in found), strict=True)) == expected


def test_a_sort_says_what_it_is_about_and_a_bound_whether_it_is_strict():
    def only(text, language="en"):
        [marker] = markers(text, tokenize(text), language)
        return marker

    assert {"prix", "price"} <= set(only("la moins chère", "fr").about)
    assert "fare" in only("the lowest price").about
    assert "distance" in only("the nearest").about
    assert (only("under 5").strict, only("not over 5").strict) == (True, False)


PIECES = [*"0 1 5 12 31 007 1.5 1,500 2031 17:30 99:99 ² ½ ٣ $ € % - / . , : + ' k m h kg am pm".split(), " "]  # noqa: SIM905


@pytest.mark.parametrize("language", ["en", "fr", "zh", "ko", "hi"])
@settings(seeded, max_examples=150)
@given(
    st.randoms(use_true_random=True, note_method_calls=False),
    st.sampled_from([None, FRIDAY, date.max, date.min]),
)
def test_any_run_of_a_languages_words_is_read_within_its_tokens(language, rng, today):
    senses = [list(phrases.values()) for phrases in vocabulary_for("", language).starting.values() if phrases]
    parts = [
        rng.choice([rng.choice(PIECES), " ".join(rng.choice(rng.choice(senses))[0][0])]) for _ in range(9)
    ]
    text = "".join(part + rng.choice(["", " ", " "]) for part in parts)
    tokens = tokenize(text)
    for one in (*quantities(text, tokens, None, language, today), *markers(text, tokens, language)):
        assert 0 <= one.first <= one.last <= len(tokens), text


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "Hello, I am looking for a lamp that is not too big. Do you have one in red?"),
        ("fr", "Bonjour, je cherche une lampe qui ne soit pas trop grande. Vous en avez une en rouge ?"),
        ("de", "Hallo, ich suche eine Lampe, die nicht zu groß ist. Haben Sie die auch in Rot?"),
        ("hi", "मुझे एक लैंप चाहिए जो बहुत बड़ा न हो। क्या यह लाल रंग में है?"),
        ("ja", "赤いランプを探しています。在庫はありますか。"),
        ("zh", "我想找一盏红色的灯，有吗？"),
        ("ko", "빨간 램프를 찾고 있어요."),
        (UNKNOWN, "blorp zibba frennic quolt 25 mirrup"),
        (UNKNOWN, ""),
    ],
)
def test_the_language_is_found_from_messages(code, text):
    assert find_language([text]) == code


def test_a_date_before_the_first_year_is_a_day_of_any_year():
    assert values("December 5", "date", today=date.min) == [1205]


def test_the_commands_and_the_review_screen_load_no_language_data():
    slow = {"babel", "phonenumbers", "stopwordsiso", "unicode_rbnf"}
    check = f"import sys, annotator.cli, annotator.tui.app; print(sorted({slow} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_words_that_people_type_for_each_other_are_one_token():
    assert words("IĞDIR Łódź ＡＢ१२") == words("Iğdır lodz ab12")
    assert words("C++, C#, C; l'hôtel Joe's") == ("c++", "c#", "c", "l", "hotel", "joes")
    assert stem("galleries", "en") == stem("gallery", "en") != stem("gallery", UNKNOWN)
