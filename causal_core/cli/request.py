"""What the flags ask for, on top of any saved settings."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..limits import refuse_above
from ..reading import ReadOptions
from ..report.saved import MAX_BYTES, Analysis
from ..segments.choices import SegmentChoices
from ..settings import Settings
from .flags import FORMATS

# Under such a name, text would pass for a damaged file.
_OTHER_ENDINGS = ("xls", "xlsm", "xlsb", "ods", "parquet", "pdf", "docx", "png", "gz", "zip")


@dataclass(frozen=True)
class Request:
    given: dict[str, Any]
    saved: Analysis | None
    format: str

    @staticmethod
    def of(given: dict[str, Any]) -> Request:
        ending = _ending(given, "output")
        if ending in _OTHER_ENDINGS and "format" not in given:
            raise InputError(f"No .{ending} file can be written. End --output in .txt, .csv, .json, .html or .xlsx.")
        if _ending(given, "rows") in (*_OTHER_ENDINGS, "xlsx"):
            raise InputError("--rows writes CSV. End its name in .csv.")
        form = given.get("format", ending if ending in FORMATS else "table")
        if form == "xlsx" and "output" not in given:
            raise InputError("An Excel workbook needs a file. Add --output FILE.")
        return Request(given, Analysis.from_json(_read(given["settings"])) if "settings" in given else None, form)

    @property
    def choices(self) -> dict[str, Any]:
        """The fields of Settings."""
        given, choices = self.given, (vars(self.saved.settings) if self.saved else {}) | self._fields(Settings)
        choices |= {name: _by_column(given[name]) for name in ("cuts", "orders") if name in given}
        if "baseline" in given:
            choices["baseline"] = dict(given["baseline"])
        if "graph" in given:
            choices["graph"] = _read_graph(given["graph"])
        if "target" not in choices:
            raise InputError("Name the column to explain with --target, or load saved settings with --settings.")
        return choices

    @property
    def reading(self) -> ReadOptions:
        reading = replace(self.saved.reading if self.saved else ReadOptions(), **self._fields(ReadOptions))
        if "missing_in" not in self.given:
            return reading
        if "missing_values" in self.given:
            raise InputError("Give either --missing-values or --missing-in, not both.")
        listed: dict[str, list[str]] = {}
        for column, *cells in self.given["missing_in"]:
            listed.setdefault(column, []).extend(cells)
        return replace(reading, missing_values=listed)

    @property
    def segments(self) -> SegmentChoices:
        saved, given = (
            vars(self.saved.segments) if self.saved and self.saved.segments else {},
            self._fields(SegmentChoices),
        )
        if "costs" in given:
            given["costs"] = {level: _number(cost) for level, cost in given["costs"]}
        elif given.get("treatment", saved.get("treatment")) != saved.get("treatment"):
            given["costs"] = {}  # the saved ones are another column's
        choices = {"segments": self.choices.get("confounders", ())} | saved | given
        if "treatment" not in choices:
            raise InputError("Name the column whose levels are the actions with --treatment.")
        return SegmentChoices(**choices)

    def analysis(self, settings: Settings, segments: SegmentChoices | None) -> Analysis:
        return Analysis(settings, self.reading, settings.graph or (self.saved.graph if self.saved else ""), segments)

    def _fields(self, kind: type) -> dict[str, Any]:
        return {one.name: self.given[one.name] for one in fields(kind) if one.name in self.given}


def _ending(given: dict[str, Any], flag: str) -> str:
    ending = given[flag].suffix[1:].lower() if flag in given else ""
    return "html" if ending == "htm" else ending


def _by_column(lists: list[list[str]]) -> dict[str, list[str]]:
    return {column: items for column, *items in lists}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--cost takes a level and then a number, such as 0.5; {text!r} is not a number.") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def _read_graph(path: Path) -> str:
    content = _read(path)
    refuse_above(MAX_BYTES, len(content), "bytes of a graph", "Choose a text file of arrows, such as A -> B.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"The graph {path} is not UTF-8 text. Save it as UTF-8.") from None
