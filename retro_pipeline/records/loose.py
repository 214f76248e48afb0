"""Values as people and models write them. Each reader gives the clean value or says why it cannot."""

import math
import re
import unicodedata
import warnings
from datetime import UTC, datetime
from typing import Annotated, Any

from dateutil import parser as date_parser
from pydantic import AfterValidator, AwareDatetime

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip

PLAUSIBLE_YEARS = range(1990, 2201)
STORABLE_YEARS = range(1001, 9000)  # at the calendar's ends, a change of zone or a day's step overflows
_LONGEST_VALUE = 200  # of a number, a duration or a time
_NOTHING = frozenset({"", "-", "n/a", "na", "none", "null", "nil", "nan", "unknown"})
_TRUTHS = {"true": True, "yes": True, "y": True, "on": True, "1": True, "1.0": True} | dict.fromkeys(
    ("false", "no", "n", "off", "0", "0.0"), False
)
_DURATION_PART = re.compile(r"(\d[\d.,]*) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|時間|分|秒)(?![a-z])")
_MINUTES_PER = {"h": 60.0, "時": 60.0, "m": 1.0, "分": 1.0, "s": 1 / 60, "秒": 1 / 60}
# Only abbreviations with one meaning: CST and IST each name several zones.
_ZONE_HOURS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "JST": 9}


def shown(value: Any) -> str:
    """Formats a value for an error message, masked and shortened."""
    return repr(clip(mask(str(value)), 60))


def is_nothing(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def _plain(value: Any) -> str:
    return unicodedata.normalize("NFKC", _short(value)).strip().lower()


def _short(value: Any) -> str:
    if len(text := str(value).strip()) > _LONGEST_VALUE:
        raise ValueError(f"{shown(value)} is longer than {_LONGEST_VALUE} characters")
    return text


def read_number(value: Any) -> float:
    text = _plain(value)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"{shown(value)} is ambiguous; write it without a thousands separator, or with a decimal point"
        )
    if re.fullmatch(r"-?\d+,\d+", text):
        text = text.replace(",", ".")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{shown(value)} is not a number")
    return number


def read_share(value: Any) -> float:
    """Reads a share from 0 to 1, such as `0.85`, `"0,85"`, `"85%"` or `"17/20"`."""
    text = _plain(value)
    if percent := re.fullmatch(r"(.+?) ?(?:%|percent)", text):
        share = read_number(percent[1]) / 100
    elif (fraction := re.fullmatch(r"([\d.]+) ?/ ?([1-9]\d*)", text)) is not None:
        share = read_number(fraction[1]) / int(fraction[2])
    else:
        share = read_number(value)
    if not 0 <= share <= 1:
        raise ValueError(f"{shown(value)} is not between 0 and 1; write a share such as 0.3, or 30%")
    return round(share, 10)


def read_minutes(value: Any) -> float:
    """Reads a duration in minutes, such as `25`, `"25 minutes"` or `"~1h 30m"`."""
    text = re.sub(r"^(?:~|about|approx(?:\.|imately)?|around|約|pt) ?", "", _plain(value))
    parts = _DURATION_PART.findall(text)
    if parts and not _DURATION_PART.sub("", text).replace("and", "").strip(" ,."):
        return sum(read_number(amount) * _MINUTES_PER[unit[0]] for amount, unit in parts)
    try:
        minutes = read_number(text)
    except ValueError:
        raise ValueError(f"{shown(value)} is not a number of minutes") from None
    if minutes < 0:
        raise ValueError(f"{shown(value)} is negative")
    return minutes


def read_seconds(value: Any) -> float:
    """Reads a duration in seconds, such as `90` or `"1m 30s"`."""
    has_unit = isinstance(value, str) and re.search(r"[^\W\d_]", value)
    return round(read_minutes(value) * 60, 3) if has_unit else read_number(value)


def read_truth(value: Any) -> bool:
    if (truth := _TRUTHS.get(_plain(value))) is None:
        raise ValueError(f"{shown(value)} is neither true nor false")
    return truth


def read_time(value: Any) -> datetime:
    """Reads a time, with its zone if it names one."""
    moment = value if isinstance(value, datetime) else _parse_time(_short(value))
    if moment.year not in PLAUSIBLE_YEARS:
        raise ValueError(f"{shown(value)} is not a plausible time")
    return moment


def _storable(moment: datetime) -> datetime:
    if moment.year not in STORABLE_YEARS:
        raise ValueError(f"the year {moment.year} is out of range")
    return moment


# For files that we write ourselves, which may still come back damaged.
StorableTime = Annotated[AwareDatetime, AfterValidator(_storable)]


def _parse_time(text: str) -> datetime:
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?|\d{12,13}(?:\.0)?", text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # dateutil reads "UTC+9" the POSIX way, as nine hours behind; people mean ahead.
    spelled = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", re.sub(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 ", text))
    year_first = re.match(r"\d{4}", spelled) is not None
    zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
    try:
        with warnings.catch_warnings(action="error"):
            # Two readings that differ in every assumption agree only if the text leaves nothing to assume.
            one, other = (
                date_parser.parse(spelled, default=default, dayfirst=day_first and not year_first, tzinfos=zones)
                for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))  # noqa: DTZ001
            )
            one.utcoffset()
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"{shown(text)} is not a time; write it like 2026-01-15T10:30:00Z") from None
    if one != other:
        raise ValueError(f"{shown(text)} is ambiguous; write it like 2026-01-15T10:30:00Z")
    moment: datetime = one
    return moment
