"""Reading from an agent's message when its usage limit ends. Times are seconds since the epoch."""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY = 86400
SECONDS_IN = {"d": DAY, "h": 3600, "m": 60, "s": 1}
FURTHEST_DAYS = 40  # no limit spans more than a month
# A limit may lift a little late. A time that has only just passed does not mean tomorrow.
LATENESS = 3600

LEAD = r"(?:try\sagain|retry|resets?)"
AMOUNT = r"(\d{1,9}(?:\.\d+)?)\s?(days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z])"
# "reset after 3h12m5s", "Try again in ~403 min."
DELAY = re.compile(rf"{LEAD}\s(?:in|after)\s~?(?P<amounts>(?:{AMOUNT},?\s?(?:and\s)?)+)", re.IGNORECASE)
# "resets 5pm (Europe/Paris)", "resets Mon 12:00am", "Try again at Jan 9th, 2027 3:05 PM."
CLOCK = re.compile(
    rf"""{LEAD}\s(?:(?:at|on)\s)?
    (?:(?P<weekday>{"|".join(WEEKDAYS)})[a-z]*,?\s)?
    (?:(?P<month>{"|".join(MONTHS)})[a-z]*\s(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s(?:(?P<year>\d{{4}}),?\s)?)?
    (?:at\s)?
    (?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))?\s?(?P<half>am|pm)
    (?:\s\((?P<zone>[\w/+-]+)\))?""",
    re.IGNORECASE | re.VERBOSE,
)


def stated_in(message: str, now: float) -> float | None:
    delay = DELAY.search(message)
    if delay:
        return _after(delay["amounts"], now)
    clock = CLOCK.search(message)
    if clock:
        return _next_time(clock, now)
    return None


def _after(amounts: str, now: float) -> float | None:
    seconds = 0.0
    for number, unit in re.findall(AMOUNT, amounts.lower()):
        seconds += float(number) * SECONDS_IN[unit[0]]
    if seconds > FURTHEST_DAYS * DAY:
        return None
    return now + seconds


def _next_time(clock: re.Match[str], now: float) -> float | None:
    """The first moment that fits. With no zone named, the time is this machine's."""
    zone = None
    if clock["zone"]:
        try:
            zone = ZoneInfo(clock["zone"])
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return None
    earliest = now - LATENESS
    first_day = datetime.fromtimestamp(earliest, zone).date()
    for days in range(FURTHEST_DAYS):
        day = first_day + timedelta(days)
        moment = datetime.combine(day, _time_of_day(clock), zone).timestamp()
        if moment >= earliest and _is_the_day(clock, day):
            return moment
    return None


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"]) % 12
    if clock["half"].lower() == "pm":
        hour += 12
    return time(hour, int(clock["minute"] or 0))


def _is_the_day(clock: re.Match[str], day: date) -> bool:
    if clock["weekday"] and clock["weekday"].lower() != WEEKDAYS[day.weekday()]:
        return False
    if clock["year"] and int(clock["year"]) != day.year:
        return False
    if clock["month"]:
        return clock["month"].lower() == MONTHS[day.month - 1] and int(clock["day"]) == day.day
    return True
