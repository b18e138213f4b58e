"""Dates as people and spreadsheets write them."""

from datetime import datetime

import pandas as pd

DATE_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    r"|(?i:(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*( \d\d?,?)?[- ]\d{4}"
    r"|\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d))([ T]\d\d?:.*)?$"
)
DAYS = [
    *(mark.join(order) for mark in "/.-" for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"))),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"),
    *(
        day.replace("M", month)
        for day in ("%d M %Y", "%d-M-%Y", "M %d, %Y", "M %d %Y", "M %Y")
        for month in ("%b", "%B")
    ),
]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def date_readings(values: list[str], date_format: str | None) -> dict[str, pd.DatetimeIndex]:
    """The values under each format that could be theirs, with NaT for those that do not fit it."""
    formats = [day + time for day in DAYS for time in TIMES if _fits(values[0], day + time)]
    if date_format and _fits(values[0], date_format):
        formats = [date_format]
    elif formats[:1] == [] or formats[0].startswith("%Y"):
        formats.append("ISO8601")
    return {form: pd.to_datetime(values, format=form, errors="coerce", utc=True) for form in formats}


def _fits(value: str, date_format: str) -> bool:
    try:
        datetime.strptime(value, date_format)
    except ValueError:
        return False
    return True
