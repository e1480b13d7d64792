"""Two quantities that are the ends of a range, and what one end lends the other."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, pairwise

from kbs.reading.dates import YEAR, year_after
from kbs.reading.relative_dates import MONTH_PLACE, YEAR_PLACE, unstamp
from kbs.reading.scan import Quantity, Scan
from kbs.reading.senses import Sense
from kbs.reading.units import ORDINAL, convert, dimension, tidy
from kbs.text import is_unspaced

DASH = re.compile(r"[^\w,;]{0,2}?\s?(?:[-–—−~〜]{1,2}|(?<!\.)\.\.(?!\.))\s?[^\w\s,;]?")
Readings = list[Quantity]


def range_spans(scan: Scan, found: Sequence[Quantity]) -> Iterator[tuple[int, int]]:
    """The tokens of each range, with its "between" and both ends."""
    for lows, highs in pairwise(_grouped(found)):
        if (span := _span(scan, lows, highs)) and any(_rises(low, high) for low in lows for high in highs):
            yield span


def share(scan: Scan, found: Sequence[Quantity]) -> list[Quantity]:
    """With the "k" of "2-3k", the "$" of "$2 or 3" and the month of "March 3-5" at both ends."""
    groups = _grouped(found)
    for place in range(len(groups) - 1):
        lows, highs = groups[place : place + 2]
        either = scan.after(Sense.OR, max(low.last for low in lows))
        joint = either.last if either else lows[0].last
        touch = is_unspaced(scan.said[lows[0].first]) and not scan.gap(joint)  # 两三百 is 200 or 300
        if _span(scan, lows, highs) or (joint == highs[0].first and (either or touch)):
            groups[place : place + 2] = _shared(lows, highs)
            if not either and (ends := _in_one_year(scan, *groups[place : place + 2])):
                groups[place : place + 2] = ends
    # A year that a range has taken is no number of its own.
    years = {
        one.last - 1 for group in groups for one in group if one.kind == "date" and one.last > one.first + 1
    }
    lent = (
        group
        for group in groups
        if not (group[0].first in years and YEAR.fullmatch(scan.said[group[0].first]))
    )
    return [quantity for group in lent for quantity in group]


def _grouped(found: Sequence[Quantity]) -> list[Readings]:
    """Neighbours whose tokens overlap are readings of the same words."""
    groups: list[Readings] = []
    for _, same in groupby(found, lambda quantity: quantity.first):
        readings = list(same)
        if groups and readings[0].first < min(quantity.last for quantity in groups[-1]):
            groups[-1] += readings
        else:
            groups.append(readings)
    return groups


def _span(scan: Scan, lows: Readings, highs: Readings) -> tuple[int, int] | None:
    first, last = min(low.first for low in lows), max(high.last for high in highs)
    start = min(high.first for high in highs)
    lead = scan.before(Sense.DAY_LEAD, first)
    opening = scan.before(Sense.BETWEEN, first) or (lead and scan.before(Sense.BETWEEN, lead.first))
    closing = scan.at(Sense.BETWEEN_THAT, last)
    for end in {low.last for low in lows}:
        end = scan.past(Sense.COUNTER, end)
        link = scan.at(Sense.TO, end) or (scan.at(Sense.AND, end) if opening or closing else None)
        dashed = end == start and (DASH.fullmatch(scan.gap(start)) or (opening and "&" in scan.gap(start)))
        if dashed or (link and start in (link.last, scan.past(Sense.DAY_LEAD, link.last))):
            return opening.first if opening else first, closing.last if closing else last
    return None


def _rises(low: Quantity, high: Quantity) -> bool:
    if low.kind != high.kind or dimension(low.unit) != dimension(high.unit):
        return False
    return convert(low.value, low.unit, high.unit) < high.value or (low.relative and not low.value)


def _shared(lows: Readings, highs: Readings) -> tuple[Readings, Readings]:
    low, high = (next((q for q in end if q.kind == "number"), None) for end in (lows, highs))
    days = [
        [q for q in end if q.kind == "date" and q.value > MONTH_PLACE and not q.relative]
        for end in (lows, highs)
    ]
    if days[1] and not days[0] and low and low.value < days[1][0].value % MONTH_PLACE:
        return _in_month(low, days[1]), highs
    if days[0] and not days[1] and high and days[0][0].value % MONTH_PLACE < high.value <= 31:
        return lows, _in_month(high, days[0])
    if low and not high and highs[0].kind == "time":
        # Of 2:00 and 14:00, "2-4pm" starts at the later one that is still before its end.
        earlier = [q for q in lows if q.kind == "time" and q.value < highs[-1].value]
        return (earlier[-1:] if len(highs) == 1 else earlier) or lows, highs
    if not (low and high) or not (low.unit or high.unit or high.scale > 1):
        return lows, highs
    lent = []
    for one in (q for q in lows if q.kind == "number"):
        for other in (q for q in highs if q.kind == "number"):
            scaled = one.value * other.scale
            fits = (
                one.scale < other.scale and scaled < other.value and one.unit in ("", other.unit or one.unit)
            )
            one_unit = one._replace(unit=one.unit or other.unit)
            lent.append(one_unit._replace(value=tidy(scaled), scale=other.scale) if fits else one_unit)
    timed = [[q for q in end if q.kind == "time"] for end in (lows, highs)]
    dated = [[q for q in end if q.kind == "date" and high.unit == ORDINAL] for end in (lows, highs)]
    if dated[1] and not dated[0] and 0 < low.value < high.value and low.value % 1 == 0:  # "12-15th"
        dated[0] = _in_month(low, dated[1])
    highs = [q._replace(unit=q.unit or low.unit) for q in highs if q.kind == "number"]
    keep = all(timed) and "hour" in (low.unit, high.unit)  # "de 9h à 17h"
    return dated[0] + list(dict.fromkeys(lent)) + timed[0] * keep, dated[1] + highs + timed[1] * keep


def _in_one_year(scan: Scan, lows: Readings, highs: Readings) -> list[Readings]:
    """Two dates with the year of "March 3-5, 2031" at both ends, and in order across a year's turn."""
    low, high = lows[0], highs[0]
    if not all(one.kind == "date" and one.value > MONTH_PLACE and not one.relative for one in (low, high)):
        return []
    turn = low.value % YEAR_PLACE > high.value % YEAR_PLACE
    is_open = [any(one.kind == "date" and one.value < YEAR_PLACE for one in end) for end in (lows, highs)]
    if is_open[1] and (year := year_after(scan, high.last)):
        highs, is_open[1] = _in_year(high._replace(last=year.last), year.value), False
    if not highs or not any(is_open):
        return []
    if not is_open[1]:
        return (
            [_in_year(low, highs[0].value // YEAR_PLACE - turn) or lows, highs]
            if is_open[0]
            else [lows, highs]
        )
    if low.value < YEAR_PLACE:
        return []
    undated = [one for one in highs if one.value < YEAR_PLACE and is_open[0]]
    return [lows, _in_year(high, low.value // YEAR_PLACE + turn) + undated or highs]


def _in_year(day: Quantity, year: float) -> Readings:
    dated = day._replace(value=int(year * YEAR_PLACE + day.value % YEAR_PLACE))
    try:
        date(*unstamp(dated.value))
    except ValueError:
        return []
    return [dated]


def _in_month(day: Quantity, dated: Readings) -> Readings:
    return [Quantity(day.first, day.last, "date", q.value - q.value % MONTH_PLACE + day.value) for q in dated]
