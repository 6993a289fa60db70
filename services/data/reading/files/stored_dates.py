"""SAS, SPSS and Stata store a date as a count, and only its display format says so."""

import re

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.data.reading.values.dates import DAY_ZERO

SPSS_DAY_ZERO = "1582-10-14"
DAY = 86_400
_WIDTH = r"\d*\.?\d*"
_SPSS = rf"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS){_WIDTH}"
_SECONDS_PER_UNIT = {
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    rf"|(B|E|IS)8601(D[NTXZ]|LX)){_WIDTH}": 1,
    r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|MONTH|MONNAME|YEAR"
    r"|QTRR?|JUL(DAY|IAN)|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|DOWNAME|NENGO|MINGUO|H(EB)?DATE"
    rf"|NLDATE[A-Z]*|[A-Z]{{3}}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|(B|E|IS)8601DA){_WIDTH}": DAY,
    r"%-?t?d.*": DAY,
    r"%-?t[cC].*": 0.001,
}
_STATA_PERIODS_PER_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
_LONGEST_SECONDS = 9_000 * 366 * DAY


def as_dates(counts: Numbers, shown_as: str, is_spss: bool) -> np.ndarray | None:
    """None if the format is not that of a date."""
    if is_spss:
        return _after(SPSS_DAY_ZERO, counts) if re.fullmatch(_SPSS, shown_as) else None
    if period := re.match(r"%-?t([wmqh])", shown_as):
        per_year = _STATA_PERIODS_PER_YEAR[period[1]]
        years, rest = np.divmod(counts, per_year)
        months, days = (0, 7 * rest) if per_year == 52 else (rest * 12 // per_year, 0 * rest)
        starts = np.datetime64("1960-01") + (12 * years + months).astype("timedelta64[M]")
        return np.asarray(starts + (days * DAY).astype("timedelta64[s]"))
    for pattern, seconds in _SECONDS_PER_UNIT.items():
        if re.fullmatch(pattern, shown_as if shown_as.startswith("%") else shown_as.upper()):
            return _after(DAY_ZERO["sas"], counts * seconds)  # Stata's too.
    return None


def _after(day_zero: str, seconds: Numbers) -> np.ndarray:
    seconds = np.where(np.abs(seconds) < _LONGEST_SECONDS, seconds.round(), np.nan)
    return np.asarray(np.datetime64(day_zero, "s") + seconds.astype("timedelta64[s]"))
