"""What one cell's text says: nothing, a number, a date or a duration. Functions take whole Arrow arrays of texts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SPACES = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"

# Missing among numbers or dates. Among texts, most of them are answers like any other.
MISSING_MARKERS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "none", "null", "(null)", "nil", "missing", "unknown"}
    | {"?", "-", "--", "---", "–", "—", ".", "..", "...", "\\n"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_TIME = r"(?:(?:t|,? +)(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?(?P<zone>z|utc|[-+][\d:]+)?)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLEAR_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<day>\d\d?)\.?[- ]?{_MONTH}[- ]?{_YEAR}",
    rf"{_MONTH} (?P<day>\d\d?),? {_YEAR}",
)
_DAY_FIRST = r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]" + _YEAR
_MONTH_FIRST = r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]" + _YEAR
_DURATION = r"^(-?\d{1,5} days?,? \+?\d\d?|\d{1,6}):[0-5]\d:[0-5]\d(\.\d{1,6})?$"


def flags(mask: pa.Array) -> np.ndarray:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def tidy(texts: pa.Array) -> pa.Array:
    """Without stray spaces, and null where nothing is left."""
    texts = pc.utf8_trim(texts, SPACES)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def is_marker(texts: pa.Array) -> np.ndarray:
    return flags(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_MARKERS, pa.string())))


def holds(texts: pa.Array, mark: str) -> bool:
    """Whether any text holds an ASCII mark. One sweep over the bytes beats a search in each cell."""
    _, offsets, data = texts.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return bool(end > start and (np.frombuffer(data, np.uint8)[start:end] == ord(mark)).any())


def plain_numbers(texts: pa.Array, decimal: str) -> np.ndarray | None:
    """The quick way to read numbers as programs write them. None unless every text is one."""
    if not len(texts) or (decimal == "," and holds(texts, ".")):
        return None
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        texts[:16].cast(pa.float64())  # a cast is slow to fail on a whole array
        numbers = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return numbers.to_numpy(zero_copy_only=False) if pc.all(pc.is_finite(numbers)).as_py() else None


def proves_decimal(texts: pa.Array, mark: str) -> np.ndarray:
    """Which plain numbers hold the mark where it could not separate thousands."""
    groups = pc.match_substring_regex(texts, rf"^[-+]?[1-9]\d?\d?[{mark}]\d{{3}}$")
    return flags(pc.and_not(pc.match_substring(texts, mark), groups))


def read_numbers(texts: pa.Array, decimal: str) -> tuple[np.ndarray, set[str]]:
    """Numbers as people write them, NaN for any other text, and the signs or units found beside them ("" for none)."""
    if (plain := plain_numbers(texts, decimal)) is not None:
        return plain, {""}
    texts = pc.replace_substring(pc.replace_substring_regex(texts, "[\xa0\u2009\u202f]", " "), "−", "-")
    if (wide := flags(pc.match_substring_regex(texts, "^[－．，０-９]+$"))).any():  # from an East Asian keyboard
        texts = pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), texts)
    found = pc.extract_regex(texts, _number_pattern(decimal))
    part = dict(zip((field.name for field in found.type), found.flatten(), strict=True))
    digits = pc.replace_substring(pc.replace_substring_regex(part["digits"], f"[^0-9{decimal}]", ""), ",", ".")
    numbers = _join(digits, part["exponent"]).cast(pa.float64()).to_numpy(zero_copy_only=False)
    sign = _join(part["open"], part["sign"], part["inner_sign"], part["close"])
    # Accountants write -3.50 as (3.50) or 3.50-. A bare (3) or 65- is more likely a label.
    accounting = is_in(sign, "()") | flags(pc.and_(pc.equal(sign, "-"), pc.equal(part["close"], "-")))
    valid = is_in(sign, "", "+", "-", "()") & np.isfinite(numbers)
    valid &= ~(accounting & flags(pc.match_substring_regex(texts, r"^\(?\d+[-)]$")))
    numbers = np.where(valid, np.where(is_in(sign, "-", "()"), -numbers, numbers), np.nan)
    lower = pc.ascii_lower(texts)
    numbers[is_in(lower, "inf", "+inf", "infinity")] = np.inf
    numbers[is_in(lower, "-inf", "-infinity")] = -np.inf
    units = pc.utf8_trim(_join(part["currency"], part["unit"]), " ").filter(valid)
    return numbers, set(pc.unique(units).to_pylist())


def _number_pattern(decimal: str) -> str:
    group = "," if decimal == "." else r"\."
    grouped = rf"[1-9]\d?\d?(?:(?:{group}\d{{3}})+|(?:[ '’]\d{{3}})+)|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return (
        r"^(?P<open>\(?)(?P<sign>[-+]?)(?P<currency>(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF) ?)?(?P<inner_sign>-?)"
        rf"(?P<digits>(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?P<exponent>[eE][-+]?\d{{1,3}})?"
        r"(?P<unit> ?[%\p{Sc}]| [\pL°][\pL/²³]{0,9})?(?P<close>[-)]?)$"
    )


def is_code(texts: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """Digits that a number would spoil: they have a leading zero, or are too many to hold exactly."""
    code = flags(pc.and_(pc.greater_equal(texts, "00"), pc.less(texts, "0:")))  # ":" follows "9" in ASCII
    if (huge := np.abs(numbers) >= 2**53).any():
        code = code | (huge & flags(pc.match_substring_regex(texts, r"^[-+]?\d+$")))
    return code & ~np.isnan(numbers)


def read_dates(texts: pa.Array, *, day_first: bool) -> np.ndarray:
    """Dates, with or without a time of day, and NaT for any other text. A time with a zone becomes UTC."""
    try:
        texts[:16].cast(pa.timestamp("us"))
        return texts.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        pass
    dates = np.full(len(texts), np.datetime64("NaT", "us"))
    texts = pc.ascii_lower(texts)
    for pattern in (*_CLEAR_DATES, _DAY_FIRST if day_first else _MONTH_FIRST):
        matches = flags(pc.match_substring_regex(texts, f"^{pattern}{_TIME}$"))
        if matches.any():
            dates[matches] = _parse_dates(pc.extract_regex(texts.filter(matches), f"^{pattern}{_TIME}$"))
    return dates


def lacks_century(texts: pa.Array) -> bool:
    """Whether any of these dates has a year of two digits."""
    return not flags(pc.match_substring_regex(texts, r"^[^:]*\d{4}")).all()


def _parse_dates(found: pa.StructArray) -> np.ndarray:
    """Put the parts in one order, and hand pandas each group of dates with the format that they share."""
    part = dict(zip((field.name for field in found.type), found.flatten(), strict=True))
    month, zone = pc.utf8_slice_codeunits(part["month"], 0, 3), pc.replace_substring_regex(part["zone"], "z|utc", "Z")
    texts = _join(part["year"], " ", month, " ", part["day"], " ", part["time"], part["half"], zone).to_pandas()
    formats = _join(
        pc.if_else(pc.equal(pc.binary_length(part["year"]), 2), "%y", "%Y"),
        pc.if_else(pc.ascii_is_alpha(month), " %b %d ", " %m %d "),
        pc.if_else(pc.equal(part["time"], ""), "", pc.if_else(pc.equal(part["half"], ""), "%H:%M", "%I:%M")),
        pc.if_else(pc.equal(pc.count_substring(part["time"], ":"), 2), ":%S", ""),
        pc.if_else(pc.match_substring(part["time"], "."), ".%f", ""),
        pc.if_else(pc.equal(part["half"], ""), "", "%p"),
        pc.if_else(pc.equal(zone, ""), "", "%z"),
    )
    dates = np.empty(len(found), "datetime64[us]")
    for form, group in texts.groupby(formats.to_pandas()):
        dates[group.index] = pd.to_datetime(group, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    return dates


def is_duration(texts: pa.Array) -> np.ndarray:
    """Such as 1:30:00 or 2 days 01:30:00."""
    return flags(pc.match_substring_regex(texts, _DURATION))


def read_durations(texts: pa.Array) -> np.ndarray:
    return pd.to_timedelta(texts.to_pandas()).to_numpy("timedelta64[us]")


def _join(*texts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*texts, "")


def is_in(texts: pa.Array, *choices: str) -> np.ndarray:
    return flags(pc.is_in(texts, pa.array(choices, pa.string())))
